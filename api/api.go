// Package api is the console's HTTP interface: its types, a client and the server interface,
// all generated from openapi.yaml.
package api

import (
	"context"
	_ "embed"
	"encoding/json"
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

// Propose returns a request editor for any call that can change a protected cluster. The change is checked and kept
// for another person to approve, and is not made. The comment may be empty. Read the reply with ProposalIn: its usual
// fields are empty unless there was nothing to change.
//
// A console that has no ListProposals ignores this, and makes the change.
func Propose(comment string) RequestEditorFn {
	return func(_ context.Context, request *http.Request) error {
		if comment != "" {
			setParameter(request, "comment", comment)
		}
		return turnOn(request, "propose")
	}
}

// ProposingHeader is in the reply to a request that asked for a proposal, if the console understood that.
const ProposingHeader = "Console-Proposing"

// ProposalIn returns the proposal in the body of a reply, or nil if none was opened.
func ProposalIn(body []byte) *Proposal {
	var envelope struct{ Data struct{ Proposal *Proposal } }
	if json.Unmarshal(body, &envelope) != nil {
		return nil
	}
	return envelope.Data.Proposal
}

func turnOn(request *http.Request, parameter string) error {
	setParameter(request, parameter, "true")
	return nil
}

func setParameter(request *http.Request, name, value string) {
	query := request.URL.Query()
	query.Set(name, value)
	request.URL.RawQuery = query.Encode()
}
