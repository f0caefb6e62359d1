package main

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func TestNoSecretReachesALogAMetricOrAnError(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	dataDir := newDataDir(t)
	p := start(t, "CONSOLE_DATA_DIR="+dataDir, "CONSOLE_ADMIN_KEY="+adminKey, "CONSOLE_LOG_LEVEL=debug")
	p.call(200, adminKey, "POST", "/clusters", demoCluster)
	p.call(200, adminKey, "PUT", demoPreRun, "export TOKEN="+secret)
	command := p.call(200, adminKey, "GET", demoCommand, "")
	token := apptest.Exported(command, "CLOUDPILOT_TOKEN")
	credential := strings.Fields(strings.SplitAfter(p.startRun(200, command), "credential ")[1])[0]

	var errors strings.Builder
	refused := func(status int, key, method, path, body string) {
		errors.WriteString(p.call(status, key, method, path, body))
	}
	values := func(yaml string) string { return "export CLOUDPILOT_WA_HELM_VALUES='" + yaml + "'" }
	for _, text := range []string{
		"export TOKEN='" + secret, "echo " + secret + " )", "for " + secret, "echo ${" + secret + "!}", "echo \x01" + secret, "trap " + secret + " ERR",
		values(secret), values("a: [" + secret), values("a: *" + secret), values("a: !!int " + secret), values("a: " + secret + "\na: " + secret),
		values("replicas: " + secret), values("resources: " + secret), values("resources: {limits: {cpu: " + secret + "}}"), values("image: [" + secret + "]"),
		values("tolerations: [{operator: " + secret + "}]"), values("nodeAgent: {nodeSelector: {a: \"" + secret + " !\"}}"),
	} {
		refused(422, adminKey, "PUT", demoPreRun, text)
	}
	refused(400, adminKey, "POST", demoSetting, `{"preRunCommand": "`+secret)
	refused(400, adminKey, "POST", demoSetting, `{"preRunCommand": ["`+secret+`"]}`)
	refused(404, adminKey, "GET", "/clusters/"+adminKey+"?key="+secret, "")
	refused(404, "", "GET", "/"+token, "")
	for _, key := range []string{secret, token, credential} {
		refused(401, key, "GET", "/clusters", "")
	}
	errors.WriteString(p.startRun(401, strings.Replace(command, token, token+"A", 1)))
	// The console itself stands in for a repository that has no index.
	for _, source := range []string{
		fmt.Sprintf(`"repository": %q, "username": "ci", "password": %q`, p.url+"/none", secret),
		fmt.Sprintf(`"repository": %q`, strings.Replace(p.url, "//", "//ci:"+secret+"@", 1)+"/none"),
	} {
		refused(422, adminKey, "PUT", "/releases/1.0.0", `{"charts": {"aws": {"name": "a", "version": "1.0.0", `+source+`}}}`)
	}
	page, err := p.client.Do(formRequest(t, p.url+"/sign-in", url.Values{"apiKey": {secret}}))
	require.NoError(t, err)
	require.Equal(t, http.StatusUnauthorized, page.StatusCode)
	require.NoError(t, page.Write(&errors))
	require.NoError(t, page.Body.Close())

	// Postgres quotes the whole of a row that it refuses.
	query[int](t, dataDir, "ALTER TABLE cluster ADD CHECK (revision < 2)")
	refused(500, adminKey, "PUT", demoPreRun, "export OTHER="+secret)
	metrics := p.call(200, "", "GET", "/../../metrics", "")
	postgresOf(t, dataDir)(syscall.SIGKILL)
	refused(503, adminKey, "PUT", demoPreRun, "export OTHER="+secret)

	log := p.stop()
	require.Contains(t, log, "violates check constraint")
	for place, text := range map[string]string{"log": p.welcome + log, "metrics": metrics, "errors": errors.String()} {
		for _, hidden := range []string{secret, adminKey, token, credential} {
			require.NotContains(t, text, hidden, place)
		}
	}
}

func formRequest(t *testing.T, address string, form url.Values) *http.Request {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(form.Encode()))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return request
}
