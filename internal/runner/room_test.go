package runner

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

func TestNodeWhosePodsWereNotReadDoesNotCountAsEmpty(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"kind": "PodList", "apiVersion": "v1", "items": [{"metadata": {"name": "a"}}]}`)
	}))
	defer server.Close()
	client, err := kubernetes.NewForConfig(&rest.Config{Host: server.URL})
	require.NoError(t, err)
	residents := (&runner{cluster: &kube.Cluster{Client: client}}).residents(t.Context())

	_, err = residents(placement.Node{Name: "one"}, placement.Workload{})
	require.Error(t, err)
	for range 2 {
		found, err := residents(placement.Node{Name: "one"}, placement.Workload{})
		require.NoError(t, err)
		require.Len(t, found, 1)
	}
	require.EqualValues(t, 2, requests.Load(), "a node's pods are listed once")
}
