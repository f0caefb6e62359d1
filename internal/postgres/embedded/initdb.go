package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// initialize builds the database under another name and renames it, so the real folder is complete or absent.
func (s *Server) initialize(ctx context.Context) error {
	lease, err := s.takeLease(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = lease.Close() }()

	if err := s.runInitdb(ctx, lease); err != nil {
		return fmt.Errorf("create the database in %s: %w", s.dir.path, err)
	}
	// Rmdir refuses a folder that holds anything.
	if err := syscall.Rmdir(s.dir.cluster()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("replace the empty folder %s: %w", s.dir.cluster(), err)
	}
	if err := os.Rename(s.dir.staging(), s.dir.cluster()); err != nil {
		return fmt.Errorf("put the new database in place: %w", err)
	}
	// If a power cut undid the rename, the next start would take a used database for an unfinished one.
	return syncFolder(s.dir.path)
}

func (s *Server) runInitdb(ctx context.Context, lease *os.File) error {
	staging := s.dir.staging()
	// No server ever runs in this folder, so what an interrupted start left there holds no data.
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	if err := os.Mkdir(staging, 0o700); err != nil {
		return err
	}
	if err := s.account.own(staging); err != nil {
		return err
	}
	// Trust is safe because only the server's account and root can reach the socket.
	args := []string{"--username=" + superuser, "--encoding=UTF8", "--locale=C", "--auth-local=trust", "--auth-host=reject", "--no-instructions"}
	if s.disposable {
		args = append(args, "--no-sync")
	}
	initdb, err := s.spawn("initdb", staging, lease, args)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		_ = syscall.Kill(-initdb.pid(), syscall.SIGKILL)
		<-initdb.exited
		return ctx.Err()
	case <-initdb.exited:
		return initdb.failure()
	}
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
