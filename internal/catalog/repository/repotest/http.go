package repotest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"
)

// HTTP starts a repository with an index.yaml of the archives, and returns its http:// address.
// Unless user is empty, it demands basic auth.
func HTTP(tb testing.TB, user, password string, archives ...[]byte) string {
	tb.Helper()
	type entry struct {
		*chart.Metadata
		URLs   []string `json:"urls"`
		Digest string   `json:"digest"`
	}
	served := files{}
	entries := map[string][]entry{}
	for _, archive := range archives {
		metadata := metadataOf(tb, archive)
		name := metadata.Name + "-" + metadata.Version + ".tgz"
		served["/charts/"+name] = file{mediaType: "application/gzip", body: archive}
		entries[metadata.Name] = append(entries[metadata.Name], entry{metadata, []string{name}, fmt.Sprintf("%x", sha256.Sum256(archive))})
	}
	index, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "entries": entries})
	require.NoError(tb, err)
	served["/charts/index.yaml"] = file{mediaType: "application/yaml", body: index}

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !hasCredentials(r, user, password) {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		served.ServeHTTP(w, r)
	}))
	tb.Cleanup(server.Close)
	return server.URL + "/charts"
}
