package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner"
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
	status, err := c.bash(text, func() { _ = os.WriteFile(filepath.Join(dir, stopFile), nil, 0o600) })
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

// bash runs a script to its end, and returns its exit status. A signal calls stop, and is not passed on.
func (c *Client) bash(text string, stop func()) (status int, err error) {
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
	signalled, release := signal.NotifyContext(c.Context, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	defer release()
	defer context.AfterFunc(signalled, stop)()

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
