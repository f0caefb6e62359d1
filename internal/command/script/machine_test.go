package script_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

const (
	token = "the-secret-token"

	// tinyInstaller takes a bootstrap's arguments, and tells what it was given.
	tinyInstaller = `if [ "$1" = finish ]; then echo "finished with $3"; exit; fi
echo "installer ran: pin=$PIN name=$NAME own=${OWN:-}."
[ -n "${CLOUDPILOT_PLAN:-}" ] || : >"$2/post-run-due"
exit "${INSTALLER_STATUS:-0}"
`
	installerRan = "installer ran"
	postRun      = `echo "post run" ran`
	postRunRan   = "post run ran"
)

// machine is a user's computer with few programs, and a server that it downloads the installer from.
type machine struct {
	t                *testing.T
	home, bin, temp  string
	stdin, serverURL string
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	m := &machine{t: t, home: t.TempDir(), bin: t.TempDir(), temp: t.TempDir()}
	m.install("bash", "sh", "cat", "mktemp", "rm", "curl", "shasum")
	m.serve(http.StatusOK, tinyInstaller)
	return m
}

func (m *machine) install(programs ...string) {
	m.t.Helper()
	for _, program := range programs {
		require.NoError(m.t, os.Symlink(testtool.Path(m.t, program), filepath.Join(m.bin, program)))
	}
}

func (m *machine) remove(program string) {
	m.t.Helper()
	require.NoError(m.t, os.Remove(filepath.Join(m.bin, program)))
}

func (m *machine) write(name, content string) {
	m.t.Helper()
	require.NoError(m.t, os.WriteFile(filepath.Join(m.home, name), []byte(content), 0o600))
}

func (m *machine) serve(status int, body string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	m.t.Cleanup(server.Close)
	m.serverURL = server.URL
}

func (m *machine) command(preRun, postRun string) script.Command {
	return script.Command{
		Purpose: "Tests the command.", PreRun: preRun, PostRun: postRun, ConsoleURL: m.serverURL, Token: token,
		Exports:         []script.Export{{Name: "PIN", Value: "1.2.3"}, {Name: "NAME", Value: "demo"}},
		BootstrapSHA256: sha256Of(tinyInstaller),
	}
}

func sha256Of(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func (m *machine) render(command script.Command) string {
	m.t.Helper()
	text, err := command.Render()
	require.NoError(m.t, err)
	return text
}

func (m *machine) paste(preRun, postRun string, env ...string) outcome {
	m.t.Helper()
	return m.run(m.render(m.command(preRun, postRun)), env...)
}

// run also checks what must hold however a command ends: it shows no token, and leaves no file.
func (m *machine) run(text string, env ...string) outcome {
	m.t.Helper()
	cmd := exec.CommandContext(m.t.Context(), filepath.Join(m.bin, "bash"), "-c", text)
	cmd.Dir, cmd.Stdin = m.home, strings.NewReader(m.stdin)
	cmd.Env = append([]string{"PATH=" + m.bin, "HOME=" + m.home, "TMPDIR=" + m.temp}, env...)
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(m.t, err)
	}
	left, err := os.ReadDir(m.temp)
	require.NoError(m.t, err)
	require.Empty(m.t, left, "temporary files")
	return outcome{t: m.t, status: cmd.ProcessState.ExitCode(), output: string(output)}.omits(token)
}

type outcome struct {
	t      *testing.T
	status int
	output string
}

func (o outcome) exits(status int, words ...string) outcome {
	o.t.Helper()
	require.Equal(o.t, status, o.status, o.output)
	for _, word := range words {
		require.Contains(o.t, o.output, word)
	}
	return o
}

func (o outcome) succeeds(words ...string) outcome {
	o.t.Helper()
	return o.exits(0, words...)
}

// stopsEarly expects a failure before the installer and Post Run.
func (o outcome) stopsEarly(words ...string) outcome {
	o.t.Helper()
	require.NotZero(o.t, o.status, o.output)
	return o.exits(o.status, words...).omits(installerRan, postRunRan)
}

func (o outcome) omits(words ...string) outcome {
	o.t.Helper()
	for _, word := range words {
		require.NotContains(o.t, o.output, word)
	}
	return o
}
