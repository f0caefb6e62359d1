package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner"
)

// The files in a client's folder, through which "run" and the installer that its shell starts talk to each other.
const (
	// pidFile holds the installer's process ID, and stopFile keeps one that has not started from doing so.
	pidFile  = "pid"
	stopFile = "stop"
	// outcomeFile holds true or false: whether a plan found something to change.
	outcomeFile = "would-change"
)

var errNoOutcome = errors.New("the shell installer cannot tell whether a plan would change something; unset CLOUDPILOT_INSTALLER")

// runInShell runs the text that would be pasted, with a bootstrap that starts this program in place of a download.
func (c *Client) runInShell(kind plan.Kind, made script.Command) (runner.Outcome, error) {
	dir, err := os.MkdirTemp("", "cloudpilot-run-")
	if err == nil {
		defer os.RemoveAll(dir)
		// Pre Run may change the working folder.
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return runner.Outcome{}, err
	}
	if made.BootstrapPath, err = writeBootstrap(kind, dir); err != nil {
		return runner.Outcome{}, err
	}
	text, err := made.Render()
	if err != nil {
		return runner.Outcome{}, err
	}
	status, err := c.bash(text, func(received syscall.Signal) { stopInstaller(dir, received) })
	if err != nil || status != 0 {
		return runner.Outcome{Status: status}, err
	}
	wouldChange, err := os.ReadFile(filepath.Join(dir, outcomeFile))
	if err != nil {
		return runner.Outcome{}, errNoOutcome
	}
	return runner.Outcome{WouldChange: string(wouldChange) == "true"}, nil
}

func writeBootstrap(kind plan.Kind, dir string) (path string, err error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	text, err := script.Bootstrap{Kind: kind, Program: program, ClientDir: dir}.Render()
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, "bootstrap")
	return path, os.WriteFile(path, []byte(text), 0o600)
}

// stopInstaller passes a signal on to the installer, which the shells in between would not do.
// The bootstrap writes its ID before it looks for stopFile, so one of the two always reaches it.
func stopInstaller(dir string, received syscall.Signal) {
	_ = os.WriteFile(filepath.Join(dir, stopFile), nil, 0o600)
	written, _ := os.ReadFile(filepath.Join(dir, pidFile))
	pid, err := strconv.Atoi(string(written))
	// An installer that has ended may have left its ID to a stranger.
	if group, _ := syscall.Getpgid(pid); err == nil && group == syscall.Getpgrp() {
		_ = syscall.Kill(pid, received)
	}
}

// bash runs a script to its end, and returns its exit status. A signal goes to stop, and not to the script.
func (c *Client) bash(text string, stop func(syscall.Signal)) (status int, err error) {
	// Through a pipe, the token is in no file and no argument, and standard input stays free for Pre Run.
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	go func() {
		defer writer.Close()
		_, _ = io.WriteString(writer, text) // A script that is cut short is a syntax error.
	}()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, runner.StopSignals()...)
	defer close(signals)
	defer signal.Stop(signals)
	go func() {
		for received := range signals {
			stop(received.(syscall.Signal))
		}
	}()

	bash := exec.CommandContext(c.Context, "bash", "/dev/fd/3")
	bash.Stdin, bash.Stdout, bash.Stderr, bash.ExtraFiles = c.In, c.Out, c.Err, []*os.File{reader}
	err = bash.Run()
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		if ended := exited.Sys().(syscall.WaitStatus); ended.Signaled() {
			return runner.Interrupt{Signal: ended.Signal()}.Status(), nil
		}
		return exited.ExitCode(), nil
	} else if err != nil {
		return 0, fmt.Errorf("start bash, which Pre Run and Post Run need: %w", err)
	}
	return 0, nil
}
