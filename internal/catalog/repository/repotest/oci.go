package repotest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/require"
	"oras.land/oras-go/v2/content"
)

// OCI starts a read-only registry of the archives, without TLS, and returns its oci:// address.
// Unless user is empty, it demands a bearer token, which it gives out for basic auth.
func OCI(tb testing.TB, user, password string, archives ...[]byte) string {
	tb.Helper()
	served := registryFiles(tb, archives)
	token := rand.Text()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/token" && hasCredentials(r, user, password):
			_ = json.NewEncoder(w).Encode(map[string]string{"token": token})
		case user != "" && r.Header.Get("Authorization") != "Bearer "+token:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token",service="registry"`, r.Host))
			w.WriteHeader(http.StatusUnauthorized)
		default:
			served.ServeHTTP(w, r)
		}
	}))
	tb.Cleanup(server.Close)
	return "oci://" + server.Listener.Addr().String() + "/charts"
}

// registryFiles lays the archives out as "helm push" does.
func registryFiles(tb testing.TB, archives [][]byte) files {
	tb.Helper()
	encode := func(value any) []byte {
		encoded, err := json.Marshal(value)
		require.NoError(tb, err)
		return encoded
	}
	served := files{"/v2/": {mediaType: "application/json", body: []byte("{}")}}
	add := func(dir, mediaType string, body []byte) ocispec.Descriptor {
		descriptor := content.NewDescriptorFromBytes(mediaType, body)
		served[dir+descriptor.Digest.String()] = file{mediaType: mediaType, digest: descriptor.Digest.String(), body: body}
		return descriptor
	}
	tags := map[string][]string{}
	for _, archive := range archives {
		metadata := metadataOf(tb, archive)
		name := "charts/" + metadata.Name
		blobs, manifests := "/v2/"+name+"/blobs/", "/v2/"+name+"/manifests/"
		manifest := add(manifests, ocispec.MediaTypeImageManifest, encode(ocispec.Manifest{
			Versioned: specs.Versioned{SchemaVersion: 2},
			Config:    add(blobs, "application/vnd.cncf.helm.config.v1+json", encode(metadata)),
			Layers:    []ocispec.Descriptor{add(blobs, "application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)},
		}))
		tag := strings.ReplaceAll(metadata.Version, "+", "_")
		served[manifests+tag] = served[manifests+manifest.Digest.String()]
		tags[name] = append(tags[name], tag)
	}
	for name, list := range tags {
		slices.Sort(list)
		served["/v2/"+name+"/tags/list"] = file{mediaType: "application/json", body: encode(map[string]any{"name": name, "tags": list})}
	}
	return served
}
