package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

const pollInterval = 10 * time.Millisecond

// launch starts PostgreSQL and waits until it accepts connections. Only ctx limits the wait,
// because recovery after a crash takes as long as it takes.
func (s *Server) launch(ctx context.Context) (*process, error) {
	lease, err := s.takeLease(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = lease.Close() }()

	if err := s.clearStaleFiles(); err != nil {
		return nil, err
	}
	if err := resetSocketDir(s.socketDir, s.account); err != nil {
		return nil, err
	}
	postmaster, err := s.spawn("postgres", s.dir.cluster(), lease, s.settings())
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	for {
		if state, err := readPIDFile(s.dir.cluster()); err == nil && state.pid == postmaster.pid() && state.ready {
			return postmaster, nil
		}
		select {
		case <-ctx.Done():
			_ = postmaster.stop()
			return nil, ctx.Err()
		case <-postmaster.exited:
			return nil, fmt.Errorf("start PostgreSQL in %s: %w", s.dir.cluster(), cmp.Or(postmaster.failure(), errors.New("it was shut down")))
		case <-time.After(pollInterval):
		}
	}
}

// settings go on the command line, where an edited postgresql.conf cannot override them.
func (s *Server) settings() []string {
	args := []string{
		"--listen_addresses=",
		"--port=" + port,
		`--unix_socket_directories="` + s.socketDir + `"`,
		"--unix_socket_permissions=0700",
		"--logging_collector=off",
		"--log_destination=stderr",
		"--log_line_prefix=",
		// Failed statements can quote saved secrets, and their errors reach the caller anyway.
		"--log_min_messages=log",
		"--log_min_error_statement=panic",
	}
	if s.disposable {
		args = append(args, "--fsync=off", "--synchronous_commit=off", "--full_page_writes=off", "--max_connections=300")
	}
	return args
}
