// Package embedded runs a private PostgreSQL server from the programs installed on this machine.
// The server listens only on a Unix socket in a private folder, and its data is never deleted.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

const (
	superuser = "console"
	database  = "postgres"
	port      = "5432" // It only names the socket file.

	firstRestartDelay = 100 * time.Millisecond
	lastRestartDelay  = 10 * time.Second
)

// Options says where the server keeps its data and finds its programs.
type Options struct {
	// DataDir is created if it is missing. The database is its subfolder "postgres".
	DataDir string
	// BinDir holds initdb and postgres. If it is empty, PATH and the usual folders are searched.
	BinDir string
	// Log gets restarts as warnings, and PostgreSQL's routine output at debug level.
	Log zerolog.Logger
	// Disposable trades durability for speed, for tests and the demo. On Linux the server also dies with this process.
	Disposable bool
}

// Server is a running PostgreSQL. It is restarted whenever it dies, until Stop is called.
type Server struct {
	log        zerolog.Logger
	disposable bool
	dir        *dataDir
	account    account
	install    installation
	socketDir  string
	stop       func() error
}

// Start returns once the server accepts connections. ctx bounds only the start.
// After a failure nothing is left running, and Start may be called again.
func Start(ctx context.Context, options Options) (*Server, error) {
	dir, err := lockDataDir(options.DataDir)
	if err != nil {
		return nil, err
	}
	s := &Server{log: options.Log, disposable: options.Disposable, dir: dir}
	if err := s.prepare(ctx, options.BinDir); err != nil {
		return nil, errors.Join(err, s.release())
	}
	postmaster, err := s.launch(ctx)
	if err != nil {
		return nil, errors.Join(err, s.release())
	}
	s.log.Debug().Int("major", s.install.major).Str("data", dir.cluster()).Str("url", s.URL()).Msg("started the private PostgreSQL")

	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan error, 1)
	go func() { stopped <- s.supervise(running, postmaster) }()
	s.stop = sync.OnceValue(func() error {
		cancel()
		return errors.Join(<-stopped, s.release())
	})
	return s, nil
}

// URL returns the address of the database, which stays the same across restarts of this Server.
func (s *Server) URL() string { return urlOf(s.socketDir) }

func urlOf(socketDir string) string {
	// Naming the port and SSL mode keeps PGPORT and PGSSLMODE in the environment from applying.
	query := url.Values{"host": {socketDir}, "port": {port}, "sslmode": {"disable"}}
	address := url.URL{Scheme: "postgres", User: url.User(superuser), Path: "/" + database, RawQuery: query.Encode()}
	return address.String()
}

// Stop ends open sessions, shuts the server down and frees the data folder. It may be called more than once.
func (s *Server) Stop() error { return s.stop() }

func (s *Server) prepare(ctx context.Context, binDir string) error {
	major, err := s.dir.major()
	if err != nil {
		return err
	}
	if s.account, err = chooseAccount(s.dir.cluster(), major != noData); err != nil {
		return err
	}
	if s.install, err = findInstallation(ctx, s.account, binDir, major, s.dir.cluster()); err != nil {
		return err
	}
	if major == noData {
		if err := s.initialize(ctx); err != nil {
			return err
		}
	}
	s.socketDir, err = newSocketDir(s.account)
	return err
}

func (s *Server) release() error {
	removeSocketDir(s.socketDir)
	return s.dir.unlock()
}

// supervise keeps a postmaster running until ctx ends, and then shuts it down.
func (s *Server) supervise(ctx context.Context, postmaster *process) error {
	for postmaster != nil {
		select {
		case <-ctx.Done():
			if err := postmaster.stop(); err != nil {
				return fmt.Errorf("stop PostgreSQL: %w", err)
			}
			return nil
		case <-postmaster.exited:
			s.log.Warn().Err(postmaster.failure()).Msg("the private PostgreSQL stopped; starting it again")
			postmaster = s.relaunch(ctx)
		}
	}
	return nil
}

// relaunch never gives up, since causes such as a full disk get fixed. It returns nil when ctx ends.
func (s *Server) relaunch(ctx context.Context) *process {
	for delay := firstRestartDelay; pause(ctx, delay) == nil; delay = min(2*delay, lastRestartDelay) {
		postmaster, err := s.launch(ctx)
		if err == nil {
			s.log.Info().Msg("the private PostgreSQL is back")
			return postmaster
		}
		if ctx.Err() == nil {
			s.log.Error().Err(err).Msg("the private PostgreSQL did not start; trying again")
		}
	}
	return nil
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
