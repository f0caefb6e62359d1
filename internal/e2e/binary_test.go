package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/download"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

const (
	checkout    = "../.."
	mainPackage = "./cmd/cloudpilot-console"
)

// binaryDir is removed by TestMain.
var binaryDir string

// buildBinary installs the console outside the checkout, which costs only a link since the tests have compiled the rest.
// "make dist-test" names a binary of its own, whose checkout is gone.
var buildBinary = sync.OnceValues(func() (_ string, err error) {
	if given := os.Getenv("SHIPPED_BINARY"); given != "" {
		return given, nil
	}
	if err := watchSource(); err != nil {
		return "", err
	}
	if binaryDir, err = os.MkdirTemp("", "console-binary"); err != nil {
		return "", err
	}
	install := exec.CommandContext(context.Background(), "go", "install", "-buildvcs=false", "-ldflags=-s -w", mainPackage)
	install.Dir, install.Env = checkout, append(os.Environ(), "GOBIN="+binaryDir)
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go install: %w\n%s", err, output)
	}
	return filepath.Join(binaryDir, "cloudpilot-console"), nil
})

// watchSource opens the folder of each of the binary's own packages. go test's cache watches only what a test imports
// or opens, and would otherwise pass a changed runner on an old result.
func watchSource() error {
	list := exec.CommandContext(context.Background(), "go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", mainPackage)
	list.Dir = checkout
	dirs, err := list.Output()
	if err != nil {
		return fmt.Errorf("go list: %w", err)
	}
	for dir := range strings.Lines(string(dirs)) {
		if _, err := os.ReadDir(strings.TrimSpace(dir)); err != nil {
			return err
		}
	}
	return nil
}

func binary(tb testing.TB) string {
	tb.Helper()
	path, err := buildBinary()
	require.NoError(tb, err)
	return path
}

// startConsole starts a console whose runner is a script that starts the binary, unless the config gives it others.
// Each test would otherwise spend seconds on compressing and downloading the same file.
func startConsole(tb testing.TB, config apptest.Config) *apptest.Console {
	tb.Helper()
	launcher := filepath.Join(tb.TempDir(), "runner")
	require.NoError(tb, os.WriteFile(launcher, []byte("#!/bin/sh\nexec "+shell.Quote(binary(tb))+` "$@"`), 0o600))
	edit := config.Options
	config.Options = func(options *app.Options) {
		options.Runners = runnerIn(tb, launcher)
		if edit != nil {
			edit(options)
		}
	}
	return apptest.Start(tb, config)
}

func runnerIn(tb testing.TB, path string) []download.Runner {
	tb.Helper()
	runner, err := download.OpenRunner(download.OwnPlatform, path)
	require.NoError(tb, err)
	return []download.Runner{runner}
}

// serveBinary runs the console in an empty folder with no other variables than these, until the test ends.
// It listens on loopback whatever they say. It returns that HOST:PORT, and what the console printed.
func serveBinary(t *testing.T, arguments []string, variables map[string]string) (address, welcome string) {
	t.Helper()
	log := &process{}
	cmd := exec.CommandContext(t.Context(), binary(t), arguments...)
	cmd.Dir, cmd.WaitDelay = t.TempDir(), patience
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Env = append(cmd.Env, "CONSOLE_LISTEN=127.0.0.1:0")
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	cmd.Stdout, cmd.Stderr = writer, writer
	require.NoError(t, cmd.Start())
	require.NoError(t, writer.Close())
	t.Cleanup(func() {
		_ = cmd.Wait() // Its error is the context's.
		_ = reader.Close()
		require.Zero(t, cmd.ProcessState.ExitCode(), log.printed())
	})

	output := bufio.NewReader(reader)
	for !strings.Contains(welcome, "\nNext, ") {
		line, err := output.ReadString('\n')
		require.NoError(t, err, "the console did not start:\n%s", welcome)
		var entry struct{ Listen string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Listen != "" {
			address = entry.Listen
		}
		welcome += line
	}
	go func() { _, _ = output.WriteTo(log) }()
	return address, welcome
}

// requireKnownVariables is needed because the console passes over a variable that it does not know.
func requireKnownVariables(t *testing.T, variables map[string]string) {
	t.Helper()
	help, err := exec.CommandContext(t.Context(), binary(t), "serve", "--help").Output()
	require.NoError(t, err)
	for name := range variables {
		if strings.HasPrefix(name, "CONSOLE_") {
			require.Contains(t, string(help), "($"+name+")")
		}
	}
}
