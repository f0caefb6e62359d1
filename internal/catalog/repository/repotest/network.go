package repotest

import (
	"context"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// BehindTLS puts a repository from HTTP behind a certificate that no system trusts.
// It returns the https:// address, and the authority as PEM.
func BehindTLS(tb testing.TB, repository string) (address, authority string) {
	tb.Helper()
	target, err := url.Parse(repository)
	require.NoError(tb, err)
	server := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: target.Scheme, Host: target.Host}))
	tb.Cleanup(server.Close)
	return server.URL + target.Path, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

// Hanging starts a repository that never answers. So that no test waits for that, it also returns a wrapper for a
// console, under which the time of the latest request to publish is up as soon as the repository is called.
func Hanging(tb testing.TB) (address string, wrap func(http.Handler) http.Handler) {
	tb.Helper()
	var endPublishing atomic.Pointer[context.CancelCauseFunc]
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		(*endPublishing.Load())(context.DeadlineExceeded)
		<-r.Context().Done()
	}))
	tb.Cleanup(server.Close)
	return server.URL + "/charts", func(console http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ctx, cancel := context.WithCancelCause(r.Context())
			defer cancel(nil)
			if r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/releases") {
				endPublishing.Store(&cancel)
			}
			console.ServeHTTP(w, r.WithContext(ctx))
		})
	}
}
