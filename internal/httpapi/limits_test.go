package httpapi_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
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
	pack := func(name string, files map[string][]byte) []byte {
		files["Chart.yaml"] = []byte("apiVersion: v2\nversion: 0.17.0\nname: " + name)
		var packed bytes.Buffer
		zipped, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
		archive := tar.NewWriter(zipped)
		for path, content := range files {
			require.NoError(t, archive.WriteHeader(&tar.Header{Name: name + "/" + path, Size: int64(len(content))}))
			_, err := archive.Write(content)
			require.NoError(t, err)
		}
		require.NoError(t, archive.Close())
		require.NoError(t, zipped.Close())
		return packed.Bytes()
	}
	subchart := func(name string) []byte { return pack(name, map[string][]byte{"filler": make([]byte, 17<<20)}) }
	c := start(t)
	publish := func(files map[string][]byte) apptest.Reply {
		return c.Call("PUT", "/releases/1.0.0", releaseOf(source(repotest.HTTP(t, "", "", pack("aws-optimizer", files)))))
	}

	publish(map[string][]byte{"filler": make([]byte, 32<<20)}).Expect(422, "32 MiB unpacked")
	publish(map[string][]byte{"charts/a.tgz": subchart("a"), "charts/b.tgz": subchart("b")}).Expect(422, "32 MiB unpacked")
	publish(map[string][]byte{"charts/a.tgz": subchart("a")}).Expect(200)
}
