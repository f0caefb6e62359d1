// Package api is the console's HTTP interface: its types, a client and the server interface,
// all generated from openapi.yaml.
package api

import (
	"context"
	_ "embed"
	"net/http"
	"strings"
)

// BasePath is the prefix of every route in the specification.
const BasePath = "/api/v1"

// Specification is the text of openapi.yaml.
//
//go:embed openapi.yaml
var Specification []byte

// NewConsoleClient returns a client for the console at address, such as https://console.example.com,
// that signs in with an API key.
func NewConsoleClient(address, key string, options ...ClientOption) (*ClientWithResponses, error) {
	signIn := WithRequestEditorFn(func(_ context.Context, request *http.Request) error {
		request.Header.Set("X-API-KEY", key)
		return nil
	})
	return NewClientWithResponses(strings.TrimRight(address, "/")+BasePath, append(options, signIn)...)
}

// DryRun is a request editor for PublishRelease, AddCluster and ChangeCluster. The reply has the findings, and nothing
// is stored.
func DryRun(_ context.Context, request *http.Request) error { return turnOn(request, "dryRun") }

// Forced is a request editor for AddCluster and ChangeCluster. It stores labels in spite of errors about values.
func Forced(_ context.Context, request *http.Request) error { return turnOn(request, "force") }

func turnOn(request *http.Request, parameter string) error {
	query := request.URL.Query()
	query.Set(parameter, "true")
	request.URL.RawQuery = query.Encode()
	return nil
}
