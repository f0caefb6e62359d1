package cli

import (
	"os"
	"path/filepath"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner"
)

// Runner holds the verbs that a bootstrap calls. They are not for people.
type Runner struct {
	Start        startRunner     `cmd:""`
	Heartbeat    heartbeatRunner `cmd:""`
	Finish       finishRunner    `cmd:""`
	PreRunFailed preRunFailed    `cmd:""`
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
	outcome := runner.Main(s.Context, config)
	if outcome.Status != 0 || r.ClientDir == "" {
		return ExitStatus(outcome.Status).orNil()
	}
	return os.WriteFile(filepath.Join(r.ClientDir, outcomeFile), strconv.AppendBool(nil, outcome.WouldChange), 0o600)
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

type preRunFailed struct{}

func (preRunFailed) Run(s *Session) error {
	runner.ReportPreRunFailure(s.Context, s.runnerConfig(""))
	return nil
}
