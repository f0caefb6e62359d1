package httpapi_test

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart/charttest"
)

func TestWrongKeysAreLimitedAndRightOnesStillWork(t *testing.T) {
	t.Parallel()
	c := startWith(t, apptest.Config{Options: func(options *app.Options) { options.TrustedProxies = []string{"127.0.0.1/32"} }})
	from := func(address, key string) apptest.Reply {
		return c.Do(newRequest(t, c, "GET", api.BasePath+"/clusters", "", "X-API-KEY", key, "X-Forwarded-For", address))
	}
	const office, stranger = "192.0.2.1", "198.51.100.1"
	from(office, c.Key).Expect(200)
	for guess := range 20 {
		from(office, fmt.Sprint("guess-", guess)).Expect(401)
		// The first address in the header is the sender's own to choose.
		from(fmt.Sprintf("203.0.113.%d, %s", guess, stranger), fmt.Sprint("guess-", guess)).Expect(401)
	}

	require.Regexp(t, `^\d\d?$`, from(stranger, "another").Expect(429, "20 times", "try again in").Header.Get("Retry-After"))
	from(stranger, c.Key).Expect(429)
	from(stranger, "guess-7").Expect(401, "revoked")
	from(stranger, *c.NewKey("viewer", "").Key).Expect(200)
	from(office, "another").Expect(429)
	from(office, c.Key).Expect(200)
	from("198.51.100.2", "another").Expect(401)
}

func TestSignInPageCountsEveryFailureAndBelievesNoStrangersHeader(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Config{})
	signIn := func(attempt int) apptest.Reply {
		return c.Do(newRequest(t, c, "POST", "/sign-in", "apiKey=mistyped",
			"Content-Type", "application/x-www-form-urlencoded", "X-Forwarded-For", fmt.Sprint("203.0.113.", attempt)))
	}
	for attempt := range 20 {
		signIn(attempt).Expect(401)
	}
	require.Contains(t, signIn(20).Expect(429).Body, "try again in")
}

func TestClusterOf5000NodesReports(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	labels := map[string]string{"kubernetes.io/os": "linux", "kubernetes.io/hostname": "NAME"}
	for i := range 60 {
		labels[fmt.Sprintf("karpenter.example.com/instance-property-%d", i)] = "a-value-of-usual-length"
	}
	encoded, err := json.Marshal(labels)
	require.NoError(t, err)
	var facts strings.Builder
	facts.WriteString("Namespace-named\tkube-system\t" + unknownID + "\tActive\nStorageClass\tstandard\tWaitForFirstConsumer\t\ttrue\n")
	for i := range 5000 {
		name := fmt.Sprintf("ip-10-0-%d-%d.region-1.compute.internal", i/250, i%250)
		fmt.Fprintf(&facts, "Node\t%s\t%s\t%s\n", name, strings.Replace(string(encoded), "NAME", name, 1), `[{"key":"team","value":"a","effect":"NoSchedule"}]`)
	}
	credential := credentialOf(t, c, id)
	form := map[string]string{"facts": facts.String(), "helm": "v4.0.0", "report-1": "workloads: []"}

	c.Report("plan", credential, form).Expect(200)
	c.Report("approve", credential, form).Expect(200)
	require.Contains(t, c.Call("POST", path+"/setting/check", object{}).Expect(200).Body, "5000 nodes")

	form["facts"] += form["facts"]
	c.Report("plan", credential, form).Expect(413, "32 MiB")
}

func TestBodyOfUnknownLengthIsCutOffAtItsLimit(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	request := newRequest(t, c, "PUT", api.BasePath+path+"/setting/pre-run", "", "X-API-KEY", c.Key)
	request.Body, request.ContentLength = io.NopCloser(strings.NewReader(strings.Repeat("#", 2<<20+1))), -1
	c.Do(request).Expect(413, "2 MiB")
}

func TestFormPastItsLimitIsRefused(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Config{})
	form := "apiKey=" + strings.Repeat("a", 2<<20)
	require.Contains(t, c.Do(newRequest(t, c, "POST", "/sign-in", form, "Content-Type", "application/x-www-form-urlencoded")).Expect(413).Body, "2 MiB")
}

func TestChartThatUnpacksPastTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	pack := func(name string, files map[string]string) []byte { return charttest.Of(t, name, "0.17.0", files) }
	filler := func(size int) map[string]string { return map[string]string{"filler": strings.Repeat("a", size)} }
	subchart := func(name string) string { return string(pack(name, filler(17<<20))) }
	c := start(t)
	publish := func(files map[string]string) apptest.Reply {
		return c.Call("PUT", "/releases/1.0.0", releaseOf(source(repotest.HTTP(t, "", "", pack("aws-optimizer", files)))))
	}

	publish(filler(32<<20)).Expect(422, "32 MiB unpacked")
	publish(map[string]string{"charts/a.tgz": subchart("a"), "charts/b.tgz": subchart("b")}).Expect(422, "32 MiB unpacked")
	publish(map[string]string{"charts/a.tgz": subchart("a")}).Expect(200)
}

func TestChartWithNestedLoopsIsStoppedAtItsLimit(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	chart := charttest.Of(t, "aws-optimizer", "0.17.0", map[string]string{
		"values.yaml":          "replicas: 2",
		"templates/loops.yaml": "{{ range until (int .Values.replicas) }}{{ range until (int $.Values.replicas) }}# {{ . }}\n{{ end }}{{ end }}",
	})
	c.Call("PUT", "/releases/1.0.0", releaseOf(source(repotest.HTTP(t, "", "", chart)))).Expect(200)

	c.Call("PUT", path+"/setting/pre-run", naValues("replicas: 90")).Expect(200)
	stopped := firstFinding(t, c.Call("PUT", path+"/setting/pre-run", naValues("replicas: 9000")).Expect(200))
	require.Equal(t, []string{"unchecked", "replicas"}, []string{stopped.Code, *stopped.Path})
}
