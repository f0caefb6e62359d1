package repository_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
)

func TestFetchFromRegistry(t *testing.T) {
	t.Parallel()
	archive := pack(t, "demo", "1.0.0")
	address := repotest.OCI(t, "", "", archive)

	t.Run("WithBasicAuth", func(t *testing.T) {
		t.Parallel()
		proxy := proxyTo(t, address)
		private := intercept(t, address, "/", func(w http.ResponseWriter, r *http.Request) {
			if gotUser, gotPassword, _ := r.BasicAuth(); gotUser != user || gotPassword != password {
				w.Header().Set("WWW-Authenticate", `Basic realm="registry"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			proxy(w, r)
		})
		requireFetches(t, archive, signedIn(private, password))
		requireRefuses(t, demo(private), "Pass username and password.")
		requireRefuses(t, signedIn(private, "old-s3cret"), "the ones given may not")
	})

	t.Run("WithPlainHTTP", func(t *testing.T) {
		t.Parallel()
		source := demo(address)
		source.PlainHTTP = true
		requireFetches(t, archive, source)
		host, _ := serveTLS(t, proxyTo(t, address))
		source.Repository = withHost(t, address, host)
		requireRefuses(t, source, "leave plainHTTP out")
	})

	t.Run("KeepsItsTokenFromBlobStorage", func(t *testing.T) {
		t.Parallel()
		storage := serve(t, func(w http.ResponseWriter, r *http.Request) {
			assert.Empty(t, r.Header.Get("Authorization"))
			_, _ = w.Write(archive)
		})
		redirect := http.RedirectHandler("http://"+storage, http.StatusTemporaryRedirect)
		private := intercept(t, repotest.OCI(t, user, password, archive), "/blobs/", redirect.ServeHTTP)
		requireFetches(t, archive, signedIn(private, password))
	})

	t.Run("ExplainsUnknownChart", func(t *testing.T) {
		t.Parallel()
		requireRefuses(t, demo(address+"/other"), `has no chart "demo" 1.0.0`)
		requireRefuses(t, demo(address+"/demo/"), "remove it from the address")
	})
}

func TestFetchExplainsBrokenRegistry(t *testing.T) {
	t.Parallel()
	archive := pack(t, "demo", "1.0.0")
	address := repotest.OCI(t, "", "", archive)
	const chartType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	digest := "sha256:" + strings.Repeat("0", 64)
	manifest := func(mediaType, digest string, size int) http.HandlerFunc {
		return answer(http.StatusOK, fmt.Sprintf(`{"layers":[{"mediaType":%q,"digest":%q,"size":%d}]}`, mediaType, digest, size))
	}
	for name, c := range map[string]struct {
		path    string
		handler http.HandlerFunc
		want    string
	}{
		"Image":        {"/manifests/", manifest("application/vnd.oci.image.layer.v1.tar+gzip", digest, 1), "not a Helm chart"},
		"NotJSON":      {"/manifests/", answer(http.StatusOK, "ok"), "not a Helm chart"},
		"BadDigest":    {"/manifests/", manifest(chartType, "md4:00", 1), "not a Helm chart"},
		"LargeLayer":   {"/manifests/", manifest(chartType, digest, repository.MaxArchiveBytes+1), "limit of 16 MiB"},
		"LostLayer":    {"/blobs/", http.NotFound, "has lost its archive"},
		"DamagedLayer": {"/blobs/", answer(http.StatusOK, strings.Repeat("x", len(archive))), "does not match the digest"},
		"EndlessLayer": {"/blobs/", endless, "does not match the digest"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			requireRefuses(t, demo(intercept(t, address, c.path, c.handler)), c.want)
		})
	}
}
