package repository_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
)

func indexOf(link, digest string) http.HandlerFunc {
	return answer(http.StatusOK, fmt.Sprintf("apiVersion: v1\nentries:\n  demo:\n  - {version: 1.0.0, urls: [%q], digest: %q}\n", link, digest))
}

func TestFetchFollowsIndex(t *testing.T) {
	t.Parallel()
	archive := pack(t, "demo", "1.0.0")
	digest := fmt.Sprintf("%x", sha256.Sum256(archive))
	address := repotest.HTTP(t, "", "", archive)
	for name, index := range map[string]http.HandlerFunc{
		"WithoutDigest":  indexOf("demo-1.0.0.tgz", ""),
		"PrefixedDigest": indexOf("./demo-1.0.0.tgz", "sha256:"+strings.ToUpper(digest)),
		"ParentURL":      indexOf("../charts/demo-1.0.0.tgz", digest),
		"RootedURL":      indexOf("/charts/demo-1.0.0.tgz", digest),
		"AbsoluteURL":    indexOf(address+"/demo-1.0.0.tgz", digest),
		"RegistryURL":    indexOf(repotest.OCI(t, "", "", archive)+"/demo:1.0.0", digest),
		"JSON":           answer(http.StatusOK, `{"entries":{"demo":[{"description":"\ud83d\ude80","version":"1.0.0","urls":["demo-1.0.0.tgz"]}]}}`),
		"OddNeighbours":  answer(http.StatusOK, "entries:\n  empty:\n  demo:\n  - null\n  - version: 1.10\n  - {version: 1.0.0, urls: [demo-1.0.0.tgz]}\n"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			requireFetches(t, archive, demo(intercept(t, address, "index.yaml", index)))
		})
	}

	t.Run("AtRootWithTokenInQuery", func(t *testing.T) {
		t.Parallel()
		host := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch r.RequestURI {
			case "/index.yaml?token=s3cret":
				indexOf("demo.tgz", digest)(w, r)
			case "/demo.tgz?token=s3cret":
				_, _ = w.Write(archive)
			default:
				http.NotFound(w, r)
			}
		})
		requireFetches(t, archive, demo("http://"+host+"?token=s3cret"))
	})

	t.Run("ArchiveLabelledAsEncoded", func(t *testing.T) {
		t.Parallel()
		requireFetches(t, archive, demo(intercept(t, address, ".tgz", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(archive)
		})))
	})

	t.Run("ArchiveAtTheLimit", func(t *testing.T) {
		t.Parallel()
		largest := make([]byte, repository.MaxArchiveBytes)
		copy(largest, archive)
		undigested := intercept(t, address, "index.yaml", indexOf("demo.tgz", ""))
		requireFetches(t, largest, demo(intercept(t, undigested, ".tgz", answer(http.StatusOK, string(largest)))))
		requireRefuses(t, demo(intercept(t, undigested, ".tgz", answer(http.StatusOK, string(largest)+"x"))), "limit of 16 MiB")
	})
}

func TestFetchExplainsBrokenRepository(t *testing.T) {
	t.Parallel()
	address := repotest.HTTP(t, "", "", pack(t, "demo", "1.0.0"))
	for name, c := range map[string]struct {
		file    string
		handler http.HandlerFunc
		want    string
	}{
		"NoIndex":         {"index.yaml", http.NotFound, "There is no index.yaml"},
		"EmptyFile":       {"index.yaml", answer(http.StatusOK, ""), "not a Helm repository index"},
		"OtherJSON":       {"index.yaml", answer(http.StatusOK, `{"error":"s3cret"}`), "not a Helm repository index"},
		"BadYAML":         {"index.yaml", answer(http.StatusOK, "entries: [s3cret"), "not a Helm repository index"},
		"NoCharts":        {"index.yaml", answer(http.StatusOK, "entries: {}"), "no charts at all"},
		"NoVersions":      {"index.yaml", answer(http.StatusOK, "entries: {demo: []}"), "no versions"},
		"NoURL":           {"index.yaml", indexOf("", ""), "no usable URL"},
		"FileURL":         {"index.yaml", indexOf("file://"+t.TempDir()+"/demo.tgz", ""), "no usable URL"},
		"EndlessIndex":    {"index.yaml", endless, "limit of 64 MiB"},
		"PrivateRegistry": {"index.yaml", indexOf(repotest.OCI(t, user, password)+"/demo:1.0.0", ""), "Pass that address as the repository"},
		"NoArchive":       {".tgz", http.NotFound, "demo-1.0.0.tgz, but nothing is there"},
		"ReplacedArchive": {".tgz", answer(http.StatusOK, string(pack(t, "demo", "1.0.1"))), "does not match the digest"},
		"PageForArchive":  {".tgz", answer(http.StatusOK, "<html>"), "not a chart archive"},
		"EndlessArchive":  {".tgz", endless, "limit of 16 MiB"},
		"CutArchive":      {".tgz", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") }, "unexpected EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			requireRefuses(t, signedIn(intercept(t, address, c.file, c.handler)+"?token=s3cret", password), c.want)
		})
	}
}

func TestFetchExplainsMistakenSource(t *testing.T) {
	t.Parallel()
	var archives [][]byte
	for _, name := range []string{"agent", "aws-optimizer", "base", "cache", "dns", "karpenter", "karpenter-crd"} {
		archives = append(archives, pack(t, name, "1.0.0"))
	}
	address := repotest.HTTP(t, "", "", archives...)
	for asked, want := range map[string]string{"Karpentr": "karpenter, karpenter-crd,", "optimizer": "aws-optimizer,"} {
		requireRefuses(t, repository.Source{Repository: address, Name: asked, Version: "1.0.0"}, "no chart named", "names are: "+want)
	}
	requireRefuses(t, demo(address+"/index.yaml"), "Remove /index.yaml")
	requireRefuses(t, demo(strings.Replace(address, "http:", "https:", 1)), "does not speak TLS", "http://")
}

func TestFetchKeepsCredentialsAtTheRepository(t *testing.T) {
	t.Parallel()
	archive := pack(t, "demo", "1.0.0")
	private := repotest.HTTP(t, user, password, archive)
	storage := "http://" + serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		assert.NotContains(t, fmt.Sprint(r.URL, r.Header), "s3cret")
		_, _ = w.Write(archive)
	}) + "/demo.tgz"
	redirect := func(to string) http.HandlerFunc { return http.RedirectHandler(to, http.StatusFound).ServeHTTP }

	for name, address := range map[string]string{
		"AbsoluteURL":       intercept(t, private, "index.yaml", indexOf(storage, "")),
		"URLWithoutScheme":  intercept(t, private, "index.yaml", indexOf(strings.TrimPrefix(storage, "http:"), "")),
		"RedirectElsewhere": intercept(t, private, ".tgz", redirect(storage)),
		"RedirectWithin": intercept(t, intercept(t, private, "index.yaml", indexOf("moved", "")),
			"moved", redirect("/charts/demo-1.0.0.tgz")),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			requireFetches(t, archive, demo(withUserinfo(address, password)+"?token=s3cret"))
		})
	}

	t.Run("SaysWhyTheOtherServerGotNone", func(t *testing.T) {
		t.Parallel()
		moved := intercept(t, private, "index.yaml", redirect(private+"/index.yaml?signature=s3cret"))
		requireRefuses(t, signedIn(moved, password), "leads to "+private, "Credentials go only")
	})
}
