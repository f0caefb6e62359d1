package main

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

const (
	// runAsProgram makes the test binary the console, which spares a second link.
	runAsProgram = "RUN_AS_CONSOLE"
	adminKey     = "an-admin-key-of-24-chars"
)

func TestMain(m *testing.M) {
	if os.Getenv(runAsProgram) != "" {
		main()
		return
	}
	os.Exit(pgtest.Run(m))
}

// process is a console that runs outside the checkout.
type process struct {
	*exec.Cmd
	t            *testing.T
	client       *http.Client
	stdout       *bufio.Scanner
	log          bytes.Buffer
	url, welcome string
}

// launch runs "serve". A setting is a flag if it starts with a hyphen, and else a variable.
func launch(t *testing.T, settings ...string) *process {
	t.Helper()
	binary, err := os.Executable()
	require.NoError(t, err)
	p := &process{Cmd: exec.CommandContext(t.Context(), binary, "serve"), t: t, client: &http.Client{}}
	p.Dir, p.Stderr, p.WaitDelay = t.TempDir(), &p.log, time.Minute
	p.Cancel = func() error { return p.Process.Signal(syscall.SIGTERM) }
	p.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "CONSOLE_") && !strings.HasPrefix(variable, "CONSOLE_POSTGRES_BIN=")
	})
	p.Env = append(p.Env, runAsProgram+"=1", "CONSOLE_LISTEN=127.0.0.1:0", "CONSOLE_DATA_DIR="+filepath.Join(p.Dir, "data"))
	for _, setting := range settings {
		if strings.HasPrefix(setting, "-") {
			p.Args = append(p.Args, setting)
		} else {
			p.Env = append(p.Env, setting)
		}
	}
	stdout, err := p.StdoutPipe()
	require.NoError(t, err)
	p.stdout = bufio.NewScanner(stdout)
	require.NoError(t, p.Start())
	t.Cleanup(func() { _ = p.Wait() })
	return p
}

// start returns once the console has printed its next step.
func start(t *testing.T, settings ...string) *process {
	t.Helper()
	p := launch(t, settings...)
	for p.stdout.Scan() {
		p.welcome += p.stdout.Text() + "\n"
		if address, ok := strings.CutPrefix(p.stdout.Text(), "cloudpilot-console is at "); ok {
			p.url = address
		} else if strings.HasPrefix(p.stdout.Text(), "Next, ") {
			return p
		}
	}
	err := p.Wait()
	require.FailNow(t, "the console did not start", "%v: %s", err, &p.log)
	return nil
}

func (p *process) request(key, method, path string, body io.Reader) *http.Request {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.url+api.BasePath+path, body)
	require.NoError(p.t, err)
	request.Header.Set("X-API-KEY", key)
	return request
}

func (p *process) call(status int, key, method, path, body string) string {
	p.t.Helper()
	response, err := p.client.Do(p.request(key, method, path, strings.NewReader(body)))
	require.NoError(p.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(p.t, err)
	require.Equal(p.t, status, response.StatusCode, string(reply))
	return string(reply)
}

// stop returns the log.
func (p *process) stop() string {
	p.t.Helper()
	require.NoError(p.t, p.Process.Signal(syscall.SIGTERM))
	require.NoError(p.t, p.Wait())
	return p.log.String()
}
