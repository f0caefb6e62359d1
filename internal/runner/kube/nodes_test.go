package kube

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
)

func TestNodesAreReadFromEveryPageOrNotAtAll(t *testing.T) {
	page := func(next, items string) string {
		return fmt.Sprintf(`{"kind": "NodeList", "apiVersion": "v1", "metadata": {"continue": %q}, "items": [%s]}`, next, items)
	}
	for name, c := range map[string]struct{ last, wantError string }{
		"Whole":      {last: page("", `{"metadata": {"name": "b"}, "spec": {"unschedulable": true, "providerID": "aws:///b"}}`)},
		"Expired":    {wantError: "410"},
		"Unreadable": {last: page("", `{"spec": {"taints": 1}}`), wantError: "taints"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				body := map[string]string{"": page("more", `{"metadata": {"name": "a"}}`), "more": c.last}[r.FormValue("continue")]
				if body == "" {
					w.WriteHeader(http.StatusGone)
				}
				_, _ = fmt.Fprint(w, body)
			}))
			defer server.Close()
			cluster := &Cluster{config: &rest.Config{Host: server.URL}}
			require.NoError(t, cluster.connect())

			nodes, providerID, err := cluster.Nodes(t.Context())

			if c.wantError != "" {
				require.ErrorContains(t, err, c.wantError)
				return
			}
			require.NoError(t, err)
			require.Equal(t, []placement.Node{{Name: "a"}, {Name: "b", Unschedulable: true}}, nodes)
			require.Equal(t, "aws:///b", providerID)
		})
	}
}
