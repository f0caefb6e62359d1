package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// The files in the command's folder. Post Run needs Pre Run's variables and functions, so the command's shell runs
// it after the runner has exited, and then starts the runner again to finish the run.
const (
	postRunFile    = "post-run"
	postRunDueFile = "post-run-due"
	handoverFile   = "handover.json"
)

// handover is what the processes after the first need to know of a run.
type handover struct {
	Credential string           `json:"credential"`
	Journal    protocol.Journal `json:"journal"`
	// Shell and Heartbeat are process IDs.
	Shell     int `json:"shell"`
	Heartbeat int `json:"heartbeat"`
}

func (r *runner) hasPostRun() bool {
	_, err := os.Stat(filepath.Join(r.Dir, postRunFile))
	return r.Dir != "" && err == nil && !r.isPlan()
}

// handOverToPostRun frees the releases for other runs, and leaves a process behind that keeps this run from showing as stalled.
func (r *runner) handOverToPostRun(ctx context.Context) error {
	r.out.Record(protocol.Event{Type: protocol.Released})
	r.out.Step("Post Run")
	program, err := os.Executable()
	if err != nil {
		return err
	}
	// It gets no output: whoever reads the command's would wait for it to be closed.
	heartbeat := exec.CommandContext(ctx, program, "runner", "heartbeat", r.Dir)
	if err := heartbeat.Start(); err != nil {
		return err
	}
	state, err := json.Marshal(handover{Credential: r.console.token, Journal: r.out.Journal(), Shell: os.Getppid(), Heartbeat: heartbeat.Process.Pid})
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(r.Dir, handoverFile), state, 0o600); err != nil {
		return err
	}
	_ = r.console.report(ctx) // The heartbeat repeats it.
	return os.WriteFile(filepath.Join(r.Dir, postRunDueFile), nil, 0o600)
}

// resume returns the console of the run that was handed over in a command's folder.
func resume(config Config) (*console, handover, error) {
	var state handover
	stored, err := os.ReadFile(filepath.Join(config.Dir, handoverFile))
	if err == nil {
		err = json.Unmarshal(stored, &state)
	}
	if err != nil {
		return nil, state, err
	}
	config.Variables[protocol.TokenVariable] = state.Credential
	out := newOutput(config.Stdout, config.Stderr)
	out.events = state.Journal.Events
	resumed, err := newConsole(config, out)
	return resumed, state, err
}

// Heartbeat reports that a run is alive for as long as its Post Run may be running.
func Heartbeat(ctx context.Context, config Config) {
	// Post Run may handle these and go on.
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT)
	time.Sleep(heartbeatInterval)
	resumed, state, err := resume(config)
	for err == nil && syscall.Kill(state.Shell, 0) == nil {
		_ = resumed.report(ctx) // The next report repeats this one.
		time.Sleep(heartbeatInterval)
		_, err = os.Stat(config.Dir)
	}
}

// Finish reports the end of a run whose Post Run has exited with a status.
func Finish(ctx context.Context, config Config, status int) error {
	resumed, state, err := resume(config)
	if err != nil {
		return fmt.Errorf("tell the console how Post Run ended: %w", err)
	}
	_ = syscall.Kill(state.Heartbeat, syscall.SIGTERM) // It may have ended already.
	if status != 0 {
		resumed.out.Record(protocol.Event{Type: protocol.Failure, Text: fmt.Sprintf("Post Run exited with status %d. The charts were applied.", status)})
	}
	resumed.finish(ctx, status)
	return nil
}
