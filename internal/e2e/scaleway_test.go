package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	k8s "github.com/scaleway/scaleway-sdk-go/api/k8s/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
)

const (
	sendAutoscaler = "/clusters/{id}/autoscaler-config/sh"
	scalewayID     = "11111111-2222-4333-8444-555555555555"
	scalewayKey    = "5ec2e7aa-0000-4000-8000-00000000feed"
	withKey        = "SCW_SECRET_KEY=" + scalewayKey
)

// scalewayScene has a stand-in for Scaleway's API in the place of a Kubernetes cluster.
type scalewayScene struct {
	*scene
	url      string
	requests chan scalewayRequest
}

type scalewayRequest struct {
	line, token, body string
	decoded           k8s.UpdateClusterRequest
}

func newScalewayScene(t *testing.T, status int, reply string) *scalewayScene {
	t.Helper()
	s := &scalewayScene{
		scene:    &scene{tb: t, home: t.TempDir(), bin: t.TempDir(), cluster: &lab.Cluster{}, console: startConsole(t, apptest.Config{})},
		requests: make(chan scalewayRequest, 10),
	}
	standIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		assert.Equal(t, "application/json", r.Header.Get("Content-Type"))
		assert.Empty(t, r.Header.Get("Authorization"), "the console's token went to Scaleway")
		request := scalewayRequest{line: r.Method + " " + r.RequestURI, token: r.Header.Get("X-Auth-Token"), body: string(body)}
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.DisallowUnknownFields()
		assert.NoError(t, decoder.Decode(&request.decoded))
		s.requests <- request
		w.WriteHeader(status)
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(standIn.Close)
	s.url = standIn.URL
	s.id = s.console.AddCluster("scaleway", "demo")
	s.console.Call(http.MethodPatch, "/clusters/"+s.id, object{"providerClusterID": scalewayID}).Expect(http.StatusOK)
	s.set(object{"scaleDownDisabled": false, "maxGracefulTerminationSec": 0})

	// These are all the programs on PATH. Each logs its arguments, and rm leaves the files to be searched.
	for _, name := range strings.Fields("bash sh curl cat chmod mkdir mktemp mv uname sha256sum shasum rm") {
		program, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		wrapper := fmt.Sprintf("#!/bin/sh\nprintf '%%s\\n' \"%s $*\" >>\"$HOME/arguments\"\n", name)
		if name != "rm" {
			wrapper += fmt.Sprintf("exec '%s' \"$@\"\n", program)
		}
		require.NoError(t, os.WriteFile(filepath.Join(s.bin, name), []byte(wrapper), 0o700))
	}
	return s
}

func (s *scalewayScene) set(fields object) {
	s.tb.Helper()
	s.console.Call(http.MethodPatch, "/clusters/"+s.id+"/autoscaler-config", fields).Expect(http.StatusOK)
}

// send pastes a command, which is always pointed at the stand-in, and looks for the key wherever it could be left.
func (s *scalewayScene) send(command string, env ...string) result {
	s.tb.Helper()
	outcome := s.paste(command, append([]string{"PATH=" + s.bin, "SCW_API_URL=" + s.url}, env...)...).omits(scalewayKey)
	for _, route := range []string{"/clusters/" + s.id + "/runs", "/audit"} {
		require.NotContains(s.tb, s.console.Call(http.MethodGet, route, nil).Expect(http.StatusOK).Body, scalewayKey)
	}
	require.FileExists(s.tb, filepath.Join(s.home, "arguments"))
	home := os.DirFS(s.home)
	require.NoError(s.tb, fs.WalkDir(home, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(home, path)
		require.NotContains(s.tb, string(content), scalewayKey, path)
		return err
	}))
	return outcome
}

func (s *scalewayScene) received() scalewayRequest {
	s.tb.Helper()
	require.Len(s.tb, s.requests, 1)
	return <-s.requests
}

func (s *scalewayScene) lastRun() string {
	s.tb.Helper()
	run := s.runs()[0]
	return fmt.Sprintf("%s %s at revision %d", run.Kind, run.Status, run.Revision)
}

func TestScalewayIsSentOnlyWhatIsSet(t *testing.T) {
	t.Parallel()
	s := newScalewayScene(t, http.StatusOK, `{"id": "`+scalewayID+`"}`)
	s.save(object{"preRunCommand": "echo before-$((1+1))\nexport SCW_SECRET_KEY=$FROM_VAULT", "postRunCommand": "echo after-$((1+1))"})
	require.NoError(t, os.WriteFile(filepath.Join(s.home, ".curlrc"), []byte("trace-ascii = trace\n"), 0o600))
	first := s.command(sendAutoscaler)
	// The console answers what is meant for it as a proxy too, and would refuse the rest.
	s.send(first, "FROM_VAULT="+scalewayKey+"\r\n", "http_proxy="+s.console.Server.URL).succeeds("before-2", "Done").omits("after-2")
	request := s.received()
	require.Equal(t, "PATCH /k8s/v1/regions/region-1/clusters/"+scalewayID, request.line)
	require.Equal(t, scalewayKey, request.token)
	require.JSONEq(t, `{"autoscaler_config": {"scale_down_disabled": false, "max_graceful_termination_sec": 0}}`, request.body)
	require.Equal(t, "autoscaler-config succeeded at revision 2", s.lastRun())

	s.set(object{
		"scaleDownDisabled": true, "scaleDownDelayAfterAdd": "1h30m", "scaleDownUnneededTime": "5m", "scaleDownUtilizationThreshold": 0.65,
		"estimator": "binpacking", "expander": "least_waste", "ignoreDaemonsetsUtilization": true, "balanceSimilarNodeGroups": false,
		"expendablePodsPriorityCutoff": math.MinInt32, "maxGracefulTerminationSec": uint32(math.MaxUint32),
	})
	s.send(s.command(sendAutoscaler), "FROM_VAULT="+scalewayKey).succeeds()
	require.Equal(t, &k8s.UpdateClusterRequestAutoscalerConfig{
		ScaleDownDisabled: new(true), ScaleDownDelayAfterAdd: new("1h30m"), ScaleDownUnneededTime: new("5m"), ScaleDownUtilizationThreshold: new(float32(0.65)),
		Estimator: k8s.AutoscalerEstimatorBinpacking, Expander: k8s.AutoscalerExpanderLeastWaste, IgnoreDaemonsetsUtilization: new(true), BalanceSimilarNodeGroups: new(false),
		ExpendablePodsPriorityCutoff: new(int32(math.MinInt32)), MaxGracefulTerminationSec: new(uint32(math.MaxUint32)),
	}, s.received().decoded.AutoscalerConfig)

	s.send(first, "FROM_VAULT="+scalewayKey).fails("stale")
	require.Empty(t, s.requests)
	s.send(first, "FROM_VAULT="+scalewayKey, "CLOUDPILOT_ALLOW_STALE=true").succeeds("stale")
	require.Equal(t, request.body, s.received().body)
}

func TestScalewayRefusalFailsTheCommand(t *testing.T) {
	t.Parallel()
	for name, given := range map[string]struct {
		status      int
		reply, says string
	}{
		"argument": {400, `{"details":[{"argument_name":"expander","help_message":"no"}],"message":"invalid argument(s)"}`, "(HTTP 400): invalid argument(s)"},
		"key":      {401, "{\n  \"message\": \"" + scalewayKey + " is denied\"\n}\n", "(HTTP 401): [SCW_SECRET_KEY] is denied"},
		"portal":   {200, "\n<html>Sign in</html>", "Something other than Scaleway's API answered (HTTP 200)"},
		"empty":    {502, "", "answered (HTTP 502)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScalewayScene(t, given.status, given.reply)
			s.send(s.command(sendAutoscaler), withKey).fails(given.says).omits("Done")
			s.received()
			require.Equal(t, "autoscaler-config failed at revision 1", s.lastRun())
			require.Contains(t, *s.runs()[0].Steps[1].Message, given.says)
		})
	}
}

func TestScalewayIsSentNothingByAPlanOrAMistake(t *testing.T) {
	t.Parallel()
	s := newScalewayScene(t, http.StatusOK, "{}")
	command := s.command(sendAutoscaler)
	s.send(command, withKey, "CLOUDPILOT_PLAN=true").succeeds(`"scale_down_disabled":false`, "Nothing was sent")
	require.Equal(t, "autoscaler-config planned at revision 1", s.lastRun())
	s.send(command).fails("SCW_SECRET_KEY is not set")
	require.Equal(t, "autoscaler-config failed at revision 1", s.lastRun())
	s.send(command, withKey+`"`).fails("a character that no key has")
	s.send(command, withKey, "SCW_API_URL="+strings.TrimPrefix(s.url, "http://")).fails("must start with https://")
	require.Empty(t, s.requests)
}

func TestTheAutoscalerPageInTheBrowser(t *testing.T) {
	t.Parallel()
	findBrowser(t).run(apptest.Start(t, apptest.Config{}), "autoscaler.js")
}
