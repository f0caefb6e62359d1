// Package repotest starts Helm repositories on loopback for tests. Each stops when its test ends.
package repotest

import (
	"bytes"
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

func metadataOf(tb testing.TB, archive []byte) *chart.Metadata {
	tb.Helper()
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	require.NoError(tb, err, "a test repository holds only chart archives")
	return loaded.Metadata
}

func hasCredentials(r *http.Request, user, password string) bool {
	gotUser, gotPassword, _ := r.BasicAuth()
	return user == "" || gotUser == user && gotPassword == password
}

// file is one fixed answer.
type file struct {
	mediaType, digest string
	body              []byte
}

// files serves by path.
type files map[string]file

func (f files) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	found, ok := f[r.URL.Path]
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", found.mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(len(found.body)))
	if found.digest != "" {
		w.Header().Set("Docker-Content-Digest", found.digest)
	}
	_, _ = w.Write(found.body)
}
