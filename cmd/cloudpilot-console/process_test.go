package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"mime/multipart"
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
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

const (
	// runAsProgram makes the test binary the console, which spares a second link.
	runAsProgram = "RUN_AS_CONSOLE"
	// serveWholeRunner makes that console store itself as its runner, as a real one does.
	serveWholeRunner = "SERVE_WHOLE_RUNNER"
	adminKey         = "an-admin-key-of-24-chars"

	demoCluster = `{"cloudProvider": "aws", "clusterName": "demo-eks", "region": "us-west-2", "accountID": "111122223333"}`
	demoID      = "9f14842f-d521-5dc3-b197-33bcd92ada00"
	demoSetting = "/clusters/" + demoID + "/setting"
	demoPreRun  = demoSetting + "/pre-run"
	demoCommand = "/workloadautoscaler/sh?format=shell&cluster_id=" + demoID
)

func TestMain(m *testing.M) {
	if size := os.Getenv(runAsBareServer); size != "" {
		panic(serveBare(size))
	}
	if os.Getenv(runAsProgram) != "" {
		if os.Getenv(serveWholeRunner) == "" {
			// Any small file will do, and compressing this one would take each console seconds.
			ownProgram = func() (string, error) { return exec.LookPath("true") }
		}
		main()
		return
	}
	os.Exit(pgtest.Run(m))
}

// process is a console that runs outside the checkout.
type process struct {
	*exec.Cmd
	t            testing.TB
	client       *http.Client
	stdout       *bufio.Scanner
	log          bytes.Buffer
	url, welcome string
}

// launch runs "serve". A setting is a flag if it starts with a hyphen, and else a variable.
func launch(t testing.TB, settings ...string) *process {
	t.Helper()
	return launchVerb(t, "serve", settings...)
}

func launchVerb(t testing.TB, verb string, settings ...string) *process {
	t.Helper()
	binary, err := os.Executable()
	require.NoError(t, err)
	p := &process{Cmd: exec.CommandContext(t.Context(), binary, verb), t: t, client: &http.Client{}}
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
func start(t testing.TB, settings ...string) *process {
	t.Helper()
	return launch(t, settings...).awaitWelcome()
}

func (p *process) awaitWelcome() *process {
	p.t.Helper()
	for p.stdout.Scan() {
		p.welcome += p.stdout.Text() + "\n"
		if address, ok := strings.CutPrefix(p.stdout.Text(), "cloudpilot-console is at "); ok {
			p.url = address
		} else if strings.HasPrefix(p.stdout.Text(), "Next, ") {
			return p
		}
	}
	err := p.Wait()
	require.FailNow(p.t, "the console did not start", "%v: %s", err, &p.log)
	return nil
}

// newDataDir returns a folder for a private database.
func newDataDir(t testing.TB) string {
	t.Helper()
	pgtest.EmptyURL(t) // Ends the test if PostgreSQL is not installed.
	// As root the database runs as another user, who could not enter t.TempDir.
	dir, err := os.MkdirTemp("", "console") //nolint:usetesting // See above.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// send may be called from any goroutine.
func (p *process) send(key, method, path, body string, headers ...string) (status int, reply string, err error) {
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.url+api.BasePath+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := p.client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, "", err
	}
	return response.StatusCode, string(content), nil
}

func (p *process) call(wanted int, key, method, path, body string, headers ...string) string {
	p.t.Helper()
	status, reply, err := p.send(key, method, path, body, headers...)
	require.NoError(p.t, err)
	require.Equal(p.t, wanted, status, "%s %s %.200s: %s", method, path, body, reply)
	return reply
}

// dataOf makes a call as the admin, which must succeed.
func dataOf[T any](p *process, method, path, body string) T {
	p.t.Helper()
	var reply struct{ Data T }
	require.NoError(p.t, json.Unmarshal([]byte(p.call(200, adminKey, method, path, body)), &reply))
	return reply.Data
}

// startRun presents the token of a demoCommand as its installer would.
func (p *process) startRun(status int, command string) string {
	p.t.Helper()
	const pin = "CLOUDPILOT_WORKLOAD_AUTOSCALER_CHART_VERSION"
	var body strings.Builder
	form := multipart.NewWriter(&body)
	require.NoError(p.t, form.WriteField(pin, apptest.Exported(command, pin)))
	require.NoError(p.t, form.Close())
	return p.call(status, apptest.Exported(command, "CLOUDPILOT_TOKEN"), "POST", "/installer/start", body.String(), "Content-Type", form.FormDataContentType())
}

// stop returns the log.
func (p *process) stop() string {
	p.t.Helper()
	require.NoError(p.t, p.Process.Signal(syscall.SIGTERM))
	require.NoError(p.t, p.Wait())
	return p.log.String()
}
