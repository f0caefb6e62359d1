package repository_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository"
)

func TestRedact(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"https://charts.example":                       "https://charts.example",
		"HTTPS://charts.example/a//\n":                 "https://charts.example/a",
		"https://ci:s3cret@charts.example:8443/a/":     "https://charts.example:8443/a",
		"https://s3cret@charts.example/a?s3cret#s3cre": "https://charts.example/a",
		"https://ci:s3@cret@charts.example":            "https://charts.example",
		"https://charts.example/group%2Fproject/":      "https://charts.example/group%2Fproject",
		"https://charts.example/repo@main":             "https://charts.example/repo@main",
		"oci://ci:s3cret@[::1]:5000/charts/":           "oci://[::1]:5000/charts",
		"https://ci:s3/cret@charts.example":            "",
		"https://ci:12/s3cret@charts.example":          "",
		"https://ci:x@s3cret/y@charts.example":         "",
		"ci:s3cret@charts.example":                     "",
		"":                                             "",
	} {
		assert.Equal(t, want, repository.Redact(address), address)
		assert.Equal(t, want, repository.Redact(want), "redacting twice")
	}
}

func TestFetchRefusesBadSourceWithoutAsking(t *testing.T) {
	t.Parallel()
	host := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the server was asked") })
	for address, want := range map[string]string{
		"":                                "must start with https://, http:// or oci://",
		"ci:s3cret@" + host:               "must start with",
		"ftp://ci:s3cret@" + host:         "must start with",
		"file://" + t.TempDir():           "must start with",
		"https://":                        "not a valid URL",
		"http://ci:s3cret/x@" + host:      "not a valid URL",
		"http://ci:s3cret%zz@" + host:     "not a valid URL",
		"oci://" + host + "/Charts":       "lower-case",
		"oci://" + host + "/demo:1.0.0/x": "leave the chart's name and version out",
	} {
		requireRefuses(t, demo(address), want)
	}
	requireRefuses(t, repository.Source{Repository: "http://" + host, Version: "1.0.0"}, "has no name")
}
