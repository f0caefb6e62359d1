package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const orphanTimeout = time.Minute

// takeLease returns a locked file for a child to inherit, once the children of earlier runs are gone.
//
// The lock lasts until the last process that inherited it exits. That tells an orphaned server from a stale
// postmaster.pid, whose number may by now belong to an unrelated process that must not be signalled.
// The caller closes its own copy, and never unlocks it.
func (s *Server) takeLease(ctx context.Context) (*os.File, error) {
	lease, err := os.OpenFile(s.dir.leaseFile(), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("lock the database: %w", err)
	}
	if err := s.evictOrphans(ctx, lease); err != nil {
		return nil, errors.Join(err, lease.Close())
	}
	return lease, nil
}

func (s *Server) evictOrphans(ctx context.Context, lease *os.File) error {
	deadline := time.Now().Add(orphanTimeout)
	signalled := false
	for {
		err := syscall.Flock(int(lease.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		switch {
		case err == nil:
			return nil
		case !errors.Is(err, syscall.EWOULDBLOCK):
			return fmt.Errorf("lock the database: %w", err)
		case time.Now().After(deadline):
			return fmt.Errorf("PostgreSQL processes of an earlier run still use the database. Find them with: lsof %q", lease.Name())
		}
		if !signalled {
			signalled = s.stopOrphan()
		}
		if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// stopOrphan asks a leftover postmaster to shut down. An initdb, or the sessions of a dead postmaster, end unasked.
func (s *Server) stopOrphan() (signalled bool) {
	state, err := readPIDFile(s.dir.cluster())
	if err != nil || state.pid <= 1 {
		return false
	}
	if s.socketDir != "" && state.socketDir == s.socketDir {
		return false // This Server's own postmaster, which is known to be dead.
	}
	if syscall.Kill(state.pid, syscall.SIGINT) != nil {
		return false
	}
	s.log.Warn().Int("pid", state.pid).Msg("stopping the PostgreSQL that an earlier run left behind")
	removeSocketDir(state.socketDir)
	return true
}

// clearStaleFiles needs the lease. PostgreSQL would refuse a pid file that is empty or whose number is in use again.
func (s *Server) clearStaleFiles() error {
	state, err := readPIDFile(s.dir.cluster())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("check for an earlier PostgreSQL: %w", err)
	case state.listening && !isSocketDir(state.socketDir):
		// A server started by hand holds no lease, so PostgreSQL must judge whether it still runs.
		return nil
	case state.socketDir != s.socketDir:
		removeSocketDir(state.socketDir)
	}
	return os.Remove(filepath.Join(s.dir.cluster(), pidFileName))
}
