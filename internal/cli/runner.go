package cli

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner"
)

// The files in a client's folder, through which "run" and the runner that its shell has started talk to each other.
const (
	// stopFile asks the runner to stop as if it had been sent SIGTERM, which the shells in between would not pass on.
	stopFile = "stop"
	// outcomeFile holds true or false: whether a plan found something to change.
	outcomeFile = "would-change"

	stopPollInterval = 100 * time.Millisecond
)

// Runner holds the verbs that a bootstrap calls. They are not for people.
type Runner struct {
	Start     startRunner     `cmd:""`
	Heartbeat heartbeatRunner `cmd:""`
	Finish    finishRunner    `cmd:""`
}

func (s *Session) runnerConfig(dir string) runner.Config {
	return runner.Config{Variables: runner.Environment(), Stdout: s.Out, Stderr: s.Err, Dir: dir}
}

type startRunner struct {
	Kind      string `arg:""`
	Dir       string `arg:""`
	ClientDir string
}

func (r startRunner) Run(s *Session) error {
	config := s.runnerConfig(r.Dir)
	config.Kind = plan.Kind(r.Kind)
	if r.ClientDir == "" {
		return ExitStatus(runner.Main(s.Context, config).Status).orNil()
	}
	outcome := runner.Main(untilFile(s.Context, filepath.Join(r.ClientDir, stopFile)), config)
	if outcome.Status != 0 {
		return ExitStatus(outcome.Status)
	}
	return os.WriteFile(filepath.Join(r.ClientDir, outcomeFile), strconv.AppendBool(nil, outcome.WouldChange), 0o600)
}

// untilFile returns a context that ends once a file exists.
func untilFile(ctx context.Context, path string) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for _, err := os.Stat(path); err != nil; _, err = os.Stat(path) {
			time.Sleep(stopPollInterval)
		}
	}()
	return ctx
}

type heartbeatRunner struct {
	Dir string `arg:""`
}

func (r heartbeatRunner) Run(s *Session) error {
	runner.Heartbeat(s.Context, s.runnerConfig(r.Dir))
	return nil
}

type finishRunner struct {
	Dir    string `arg:""`
	Status int    `arg:""`
}

func (r finishRunner) Run(s *Session) error {
	return runner.Finish(s.Context, s.runnerConfig(r.Dir), r.Status)
}
