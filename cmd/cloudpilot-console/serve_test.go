package main

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

func TestPrivateDatabaseOutlivesAKill(t *testing.T) {
	t.Parallel()
	dir := newDataDir(t)

	first := start(t, "CONSOLE_DATA_DIR="+dir)
	keys := regexp.MustCompile(`cpc_\w+`).FindAllString(first.welcome, -1)
	require.Len(t, keys, 1)
	key := keys[0]
	first.call(200, key, "GET", "/releases/0.9.0", "")
	first.call(200, key, "POST", "/clusters", demoCluster)
	first.call(200, key, "PUT", demoPreRun, "export A=hunter2\r\n")
	require.NoError(t, first.Process.Kill())
	require.Error(t, first.Wait())

	second := start(t, "--data-dir="+dir)
	require.NotContains(t, second.welcome, "cpc_")
	require.Equal(t, "export A=hunter2\r\n", second.call(200, key, "GET", demoPreRun, ""))
	log := first.log.String() + second.stop()
	require.Contains(t, log, "/setting/pre-run")
	require.NotContains(t, log, key)
	require.NotContains(t, log, "hunter2")
}

func TestStopAnswersTheOpenRequest(t *testing.T) {
	t.Parallel()
	p := start(t, "CONSOLE_DATABASE_URL="+pgtest.URL(t), "CONSOLE_ADMIN_KEY="+adminKey)
	dial := func() net.Conn {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(p.url, "http://"))
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	// The server closes an idle connection when it begins to stop.
	idle, open := dial(), dial()
	_, err := io.WriteString(idle, "GET /healthz HTTP/1.1\r\nHost: console\r\n\r\n")
	require.NoError(t, err)
	_, err = idle.Read(make([]byte, 1))
	require.NoError(t, err)
	_, err = fmt.Fprintf(open, "POST /api/v1/clusters HTTP/1.1\r\nHost: console\r\nX-API-KEY: %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", adminKey, len(demoCluster))
	require.NoError(t, err)
	_, err = open.Read(make([]byte, 1))
	require.NoError(t, err)

	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	_, _ = io.Copy(io.Discard, idle)
	_, err = io.WriteString(open, demoCluster)
	require.NoError(t, err)
	reply, err := io.ReadAll(open)
	require.NoError(t, err)
	require.Contains(t, string(reply), "200 OK")
	require.NoError(t, p.Wait())
}

func TestServesHTTPS(t *testing.T) {
	t.Parallel()
	// The standard library's test server lends its certificate, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	write := func(kind string, content []byte) string {
		path := filepath.Join(t.TempDir(), "tls.pem")
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
		return path
	}
	p := start(t, "--listen=127.0.0.1:0", "--database-url="+pgtest.URL(t), "--admin-key="+adminKey,
		"--tls-cert="+write("CERTIFICATE", lender.Certificate().Raw), "--tls-key="+write("PRIVATE KEY", key))
	p.client = lender.Client()
	require.Contains(t, p.call(200, adminKey, "GET", "/workloadautoscaler/sh", ""), "'https://127.0.0.1:")
}

func TestNewAdminKeyReplacesTheOld(t *testing.T) {
	t.Parallel()
	database := "CONSOLE_DATABASE_URL=" + pgtest.URL(t)
	start(t, database, "CONSOLE_ADMIN_KEY="+adminKey).stop()
	p := start(t, database, "CONSOLE_ADMIN_KEY=another-"+adminKey+"\n", "CONSOLE_LOG_LEVEL=debug")
	p.call(401, adminKey, "GET", "/keys", "")
	p.call(200, "another-"+adminKey, "GET", "/keys", "")
	require.NotContains(t, p.welcome+p.stop(), adminKey)
}

func TestAKeyOfALesserRoleCannotBecomeTheAdminKey(t *testing.T) {
	t.Parallel()
	database := "CONSOLE_DATABASE_URL=" + pgtest.URL(t)
	p := start(t, database, "CONSOLE_ADMIN_KEY="+adminKey)
	viewer := *dataOf[api.Key](p, "POST", "/keys", `{"name": "reader", "role": "viewer"}`).Key

	refused := launch(t, database, "CONSOLE_ADMIN_KEY="+viewer)

	require.False(t, refused.stdout.Scan(), "the console started")
	require.Error(t, refused.Wait())
	require.Contains(t, refused.log.String(), "already in use")
	p.call(200, adminKey, "GET", "/keys", "")
}

func TestEachVariableIsAlsoAFlag(t *testing.T) {
	t.Parallel()
	p, help := launch(t, "--help"), ""
	for p.stdout.Scan() {
		help += p.stdout.Text() + "\n"
	}
	for _, flag := range []string{"listen", "public-url", "database-url", "data-dir", "admin-key", "tls-cert", "tls-key", "samples", "profile-dir"} {
		require.Regexp(t, `(?s)--`+flag+`\b[^$]*\$CONSOLE_`+strings.ToUpper(strings.ReplaceAll(flag, "-", "_")), help)
	}
}

func TestSamplesSetting(t *testing.T) {
	t.Parallel()
	for settings, status := range map[string]int{
		"": 404, "CONSOLE_SAMPLES=": 404, "CONSOLE_SAMPLES=true": 200, "CONSOLE_SAMPLES=1": 200, "CONSOLE_SAMPLES=False": 404,
		"--samples": 200, "CONSOLE_SAMPLES=TRUE --samples=false": 404, "CONSOLE_SAMPLES=0 --samples=true": 200,
	} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			p := start(t, append(strings.Fields(settings), "CONSOLE_DATABASE_URL="+pgtest.URL(t), "CONSOLE_ADMIN_KEY="+adminKey)...)
			p.call(status, adminKey, "GET", "/releases/0.9.0", "")
		})
	}
}

func TestBadSettingIsRefusedByName(t *testing.T) {
	t.Parallel()
	for setting, cause := range map[string]string{
		"CONSOLE_ADMIN_KEY=hunter2":                      "CONSOLE_ADMIN_KEY must be one line of 24",
		"CONSOLE_ADMIN_KEY=" + strings.Repeat("é", 12):   "CONSOLE_ADMIN_KEY must be one line of 24",
		"CONSOLE_LISTEN=8080":                            "CONSOLE_LISTEN",
		"CONSOLE_PUBLIC_URL=console.example":             "CONSOLE_PUBLIC_URL must be like",
		"CONSOLE_PUBLIC_URL=https://a:hunter2@b.example": "CONSOLE_PUBLIC_URL must be like",
		"--public-url=http://console.example":            "without TLS",
		"CONSOLE_TLS_CERT=tls.crt":                       "set together",
		"CONSOLE_SAMPLES=maybe":                          "true or false",
		"CONSOLE_LOG_LEVEL=loud":                         "CONSOLE_LOG_LEVEL",
		"CONSOLE_OIDC_GRANTS=[]":                         "CONSOLE_OIDC_ISSUER",
		"CONSOLE_TRUSTED_PROXIES=10.0.0.0/8,proxy":       "CONSOLE_TRUSTED_PROXIES",
		"CONSOLE_PROFILE_DIR=missing":                    "CONSOLE_PROFILE_DIR",
		"CONSOLE_DATABASE_URL=postgres://a:hunter2%@/b":  "database URL is not valid",
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			p := launch(t, "CONSOLE_DATABASE_URL="+pgtest.URL(t), setting)
			require.False(t, p.stdout.Scan(), "the console started")
			require.Error(t, p.Wait())
			require.Contains(t, p.log.String(), cause)
			require.NotContains(t, p.log.String(), "hunter2")
		})
	}
}

func TestConsoleServesItsOwnPlatformAndThoseOfItsRunnerFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	settings := []string{"CONSOLE_DATABASE_URL=" + pgtest.URL(t), "CONSOLE_ADMIN_KEY=" + adminKey, "CONSOLE_RUNNER_DIR=" + dir}
	refuses := func(cause string) {
		t.Helper()
		p := launch(t, settings...)
		require.Error(t, p.Wait())
		require.Contains(t, p.log.String(), cause)
	}
	write := func(name string) { require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600)) }
	refuses("no file with a name like cloudpilot-console_darwin_arm64")

	for _, name := range []string{"console_darwin_arm64", "console-darwin-amd64", "console_linux_arm64", "console_linux_amd64", "._console_linux_arm64", "README"} {
		write(name)
	}
	p := start(t, settings...)
	command := p.call(200, adminKey, "GET", "/agent/sh?provider=aws&cluster_name=demo&format=shell", "")
	served := map[string]bool{}
	for _, pin := range regexp.MustCompile(`sha256=([0-9a-f]{64})`).FindAllStringSubmatch(p.call(200, "", "GET", "/installers/"+apptest.PinnedDownload(command), ""), -1) {
		served[p.call(200, "", "GET", "/installers/runners/"+pin[1], "")] = true
	}
	require.Len(t, served, 4)
	require.NotContains(t, served, "console_"+runtime.GOOS+"_"+runtime.GOARCH, "the program itself serves its platform")
	require.Contains(t, served, "console-darwin-amd64")

	write("older_darwin_arm64")
	refuses("several runners for darwin/arm64")
}
