package repository_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Every secret in these tests holds "s3cret", which no error may.
const (
	user     = "ci"
	password = "s3cret:/@#?"
)

func TestFetch(t *testing.T) {
	t.Parallel()
	t.Run("HTTP", func(t *testing.T) { t.Parallel(); testFetch(t, repotest.HTTP) })
	t.Run("OCI", func(t *testing.T) { t.Parallel(); testFetch(t, repotest.OCI) })
}

// testFetch has what both kinds of repository must do alike.
func testFetch(t *testing.T, start func(testing.TB, string, string, ...[]byte) string) {
	archive := pack(t, "demo", "1.0.0")

	t.Run("ReturnsEachSampleByteForByte", func(t *testing.T) {
		t.Parallel()
		releases, err := samples.Releases()
		require.NoError(t, err)
		var charts []samples.Chart
		var archives [][]byte
		for _, release := range releases {
			for _, chart := range release.Charts {
				charts, archives = append(charts, chart), append(archives, chart.Archive)
			}
		}
		address := start(t, "", "", archives...)
		for _, chart := range charts {
			requireFetches(t, chart.Archive, repository.Source{Repository: address + "/", Name: chart.Name, Version: chart.Version})
		}
	})

	t.Run("MatchesVersionExactly", func(t *testing.T) {
		t.Parallel()
		archives := map[string][]byte{}
		var all [][]byte
		for _, version := range []string{"1.0.0", "v2.0.0", "3.0.0", "v3.0.0", "4.0.0-rc.1", "5.0.0+b.7", "1.10.0", "1.9.0"} {
			archives[version] = pack(t, "demo", version)
			all = append(all, archives[version])
		}
		source := demo(start(t, "", "", all...))
		for asked, want := range map[string]string{
			"v1.0.0": "1.0.0", "2.0.0": "v2.0.0", "3.0.0": "3.0.0", "v3.0.0": "v3.0.0", "4.0.0-rc.1": "4.0.0-rc.1", "5.0.0+b.7": "5.0.0+b.7",
		} {
			source.Version = asked
			requireFetches(t, archives[want], source)
		}
		for _, source.Version = range []string{"1", "1.0", "4.0.0", "5.0.0"} {
			requireRefuses(t, source, "has no version "+source.Version, "newest are: 5.0.0+b.7, 4.0.0-rc.1, ", "3.0.0, v2.0.0.")
		}
		for _, source.Version = range []string{"", "latest", "^1.0.0", "1.x", ">=1", "*"} {
			requireRefuses(t, source, "not an exact version")
		}
	})

	t.Run("SignsIn", func(t *testing.T) {
		t.Parallel()
		address := start(t, user, password, archive)
		requireFetches(t, archive, signedIn(address, password))
		requireFetches(t, archive, demo(withUserinfo(address, password)))
		requireFetches(t, archive, signedIn(withUserinfo(address, "old-s3cret"), password))
		requireRefuses(t, demo(address), "HTTP 401", "Pass username and password.")
		requireRefuses(t, signedIn(address, "old-s3cret"), "HTTP 401", "the ones given may not")
		requireRefuses(t, demo(withUserinfo(address, "old-s3cret")+"?token=s3cret"), "HTTP 401", address+" ")
	})

	t.Run("NeedsTrustedCertificate", func(t *testing.T) {
		t.Parallel()
		address := start(t, "", "", archive)
		host, authority := serveTLS(t, proxyTo(t, address))
		source := demo(strings.Replace(withHost(t, address, host), "http:", "https:", 1))
		requireRefuses(t, source, "is not trusted", "caCertificate")
		other, cut := otherAuthority(t), authority[:len(authority)/2]
		key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("a key")}))
		for text, want := range map[string]string{
			"not PEM": "holds no certificate", key: "private key", cut: "cut short", " \n": "is not trusted.",
			other: "no authority in the caCertificate signed it", other + cut: "is damaged",
		} {
			source.CACertificate = text
			requireRefuses(t, source, want)
		}
		for _, source.CACertificate = range []string{
			authority, "\uFEFF" + strings.ReplaceAll(authority, "\n", "\r\n"), strings.ReplaceAll(authority, "\n", "\r"),
			strings.ReplaceAll("\n"+authority, "\n", " \n\n    "), strings.TrimSpace(other) + "\uFEFF" + authority,
			"subject=O = Acme Co\n" + key + cut + authority,
		} {
			requireFetches(t, archive, source)
		}
		source.Repository = strings.Replace(source.Repository, "127.0.0.1", "localhost", 1)
		requireRefuses(t, source, "is for another host")
	})

	t.Run("RetriesEachRequest", func(t *testing.T) {
		t.Parallel()
		address := start(t, user, password, archive)
		for _, status := range []int{http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway} {
			var requests atomic.Int32
			proxy := proxyTo(t, address)
			flaky := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if requests.Add(1)%3 == 0 {
					proxy(w, r)
				} else {
					askToWait(status, "0")(w, r)
				}
			})
			requireFetches(t, archive, signedIn(withHost(t, address, flaky), password))
		}
	})

	t.Run("StopsRetrying", func(t *testing.T) {
		t.Parallel()
		address := start(t, "", "")
		for _, test := range []struct {
			status     int
			retryAfter string
			requests   int32
		}{{503, "0", 6}, {429, "3600", 1}, {403, "0", 1}} {
			var requests atomic.Int32
			failing := serve(t, func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				askToWait(test.status, test.retryAfter)(w, r)
			})
			requireRefuses(t, demo(withHost(t, address, failing)), fmt.Sprint("HTTP ", test.status))
			require.Equal(t, test.requests, requests.Load(), test.status)
		}
	})

	t.Run("ExplainsBadAnswers", func(t *testing.T) {
		t.Parallel()
		address := start(t, "", "")
		for want, handler := range map[string]http.HandlerFunc{
			"gave a web page": answer(http.StatusOK, "\n<!DOCTYPE html><title>Sign in</title>"),
			"HTTP 403":        answer(http.StatusForbidden, "no entry for "+password),
			"HTTP 503":        askToWait(http.StatusServiceUnavailable, "3600"),
			"failed (":        func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
			"10 redirects":    func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.String(), http.StatusFound) },
		} {
			requireRefuses(t, demo(withUserinfo(withHost(t, address, serve(t, handler)), password)+"?token=s3cret"), want)
		}
	})

	t.Run("StopsWithItsContext", func(t *testing.T) {
		t.Parallel()
		ctx, cancel := context.WithCancel(t.Context())
		stalled := serve(t, func(_ http.ResponseWriter, r *http.Request) {
			cancel()
			<-r.Context().Done()
		})
		source := demo(withHost(t, start(t, "", ""), stalled))
		_, err := repository.Fetch(ctx, source)
		require.ErrorContains(t, err, "was cancelled")

		expired, release := context.WithDeadline(t.Context(), time.Time{})
		defer release()
		_, err = repository.Fetch(expired, source)
		require.ErrorContains(t, err, "timed out")
	})
}

func demo(address string) repository.Source {
	return repository.Source{Repository: address, Name: "demo", Version: "1.0.0"}
}

func signedIn(address, password string) repository.Source {
	source := demo(address)
	source.Username, source.Password = user, password
	return source
}

func requireFetches(t *testing.T, want []byte, source repository.Source) {
	t.Helper()
	got, err := repository.Fetch(t.Context(), source)
	require.NoError(t, err)
	require.True(t, bytes.Equal(want, got), "got another archive for %s %s", source.Name, source.Version)
}

func requireRefuses(t *testing.T, source repository.Source, phrases ...string) {
	t.Helper()
	archive, err := repository.Fetch(t.Context(), source)
	require.True(t, refusal.Invalid.Is(err), "want a refusal with %q, got %v", phrases, err)
	require.Nil(t, archive)
	require.Regexp(t, `^[A-Z].*\. [A-Z].*\.$`, err.Error(), "a cause and a fix")
	require.NotContains(t, err.Error(), "s3cret")
	for _, phrase := range phrases {
		require.ErrorContains(t, err, phrase)
	}
}

// pack makes the smallest chart.
func pack(t *testing.T, name, version string) []byte {
	t.Helper()
	metadata := fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %q\n", name, version)
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	require.NoError(t, files.WriteHeader(&tar.Header{Name: name + "/Chart.yaml", Mode: 0o644, Size: int64(len(metadata))}))
	_, err := io.WriteString(files, metadata)
	require.NoError(t, err)
	require.NoError(t, files.Close())
	require.NoError(t, zipped.Close())
	return archive.Bytes()
}

// serve returns the host and port of a new server.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func serveTLS(t *testing.T, handler http.HandlerFunc) (host, authority string) {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

// otherAuthority returns a certificate that signed no server's.
func otherAuthority(t *testing.T) string {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// askToWait echoes the password, as a server that quotes the request would.
func askToWait(status int, retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		answer(status, password)(w, r)
	}
}

// endless answers until the client hangs up, so only a limit that holds while reading ends the download.
func endless(w http.ResponseWriter, _ *http.Request) {
	chunk := make([]byte, 1<<20)
	for {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

func proxyTo(t *testing.T, address string) http.HandlerFunc {
	return httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: parse(t, address).Host}).ServeHTTP
}

// intercept puts a server before a repository that answers the paths holding part in its place.
func intercept(t *testing.T, address, part string, handler http.HandlerFunc) string {
	proxy := proxyTo(t, address)
	return withHost(t, address, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, part) {
			handler(w, r)
			return
		}
		proxy(w, r)
	}))
}

func withHost(t *testing.T, address, host string) string {
	return strings.Replace(address, parse(t, address).Host, host, 1)
}

func withUserinfo(address, password string) string {
	return strings.Replace(address, "://", "://"+url.UserPassword(user, password).String()+"@", 1)
}

func parse(t *testing.T, address string) *url.URL {
	t.Helper()
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	return parsed
}
