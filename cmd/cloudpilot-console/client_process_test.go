package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

// terminal runs the program as a client, in a folder of its own.
type terminal struct {
	t          *testing.T
	dir, input string
	env        []string
}

func newTerminal(t *testing.T, address, key string) terminal {
	t.Helper()
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "CONSOLE_") && !strings.HasPrefix(variable, "CONSOLE_POSTGRES_BIN=")
	})
	// The race detector would otherwise wait a second at each exit.
	return terminal{t: t, dir: t.TempDir(), env: append(env, runAsProgram+"=1", "GORACE=atexit_sleep_ms=0", "CONSOLE_URL="+address, "CONSOLE_API_KEY="+key)}
}

// connect starts a console with one cluster, prod, and returns that cluster's ID too.
func connect(t *testing.T) (terminal, *apptest.Console, string) {
	t.Helper()
	console := apptest.Start(t, apptest.Config{})
	return newTerminal(t, console.Server.URL, console.Key), console, console.AddCluster("aws", "prod")
}

func (u terminal) with(variables ...string) terminal {
	u.env = slices.Concat(u.env, variables)
	return u
}

func (u terminal) piping(input string) terminal {
	u.input = input
	return u
}

func (u terminal) write(name, content string) {
	u.t.Helper()
	require.NoError(u.t, os.WriteFile(filepath.Join(u.dir, name), []byte(content), 0o600))
}

func (u terminal) program(path string, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(u.t.Context(), path, arguments...)
	command.Dir, command.Env = u.dir, u.env
	return command
}

// command splits the line at each space, so one at the end gives an empty argument.
func (u terminal) command(line string) *exec.Cmd {
	u.t.Helper()
	binary, err := os.Executable()
	require.NoError(u.t, err)
	return u.program(binary, strings.Split(line, " ")...)
}

// run returns standard output. The program must exit with the status, and say each of the remarks on standard error.
func (u terminal) run(status int, line string, remarks ...string) string {
	u.t.Helper()
	var stdout, stderr strings.Builder
	command := u.command(line)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(u.input), &stdout, &stderr
	err := command.Run()
	require.Equal(u.t, status, command.ProcessState.ExitCode(), "%s: %v\n%s%s", line, err, &stdout, &stderr)
	for _, remark := range remarks {
		require.Contains(u.t, stderr.String(), remark, line)
	}
	return stdout.String()
}

// decoded adds --json. Standard output must be one JSON value and nothing else.
func decoded[T any](u terminal, status int, line string) (value T) {
	u.t.Helper()
	require.NoError(u.t, json.Unmarshal([]byte(u.run(status, line+" --json")), &value), line)
	return value
}
