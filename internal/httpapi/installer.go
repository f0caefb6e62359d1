package httpapi

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
)

const (
	// maxFactsBytes holds 5,000 nodes with 6 KiB of labels and taints each.
	maxFactsBytes = 32 << 20
	maxFormParts  = 500
)

// GetInstaller serves GET /installers/{sha256}.
func (s *Server) GetInstaller(w http.ResponseWriter, r *http.Request, sha256 string) {
	content, err := s.Runs.Installer(r.Context(), sha256)
	respond(w, r, bareText(string(content)), err)
}

// ConnectCluster serves POST /installer/connect.
func (s *Server) ConnectCluster(w http.ResponseWriter, r *http.Request) {
	serveInstaller(w, r, s.Runs.AuthenticateCommand, maxFactsBytes, s.Runs.Connect)
}

// ExchangeCommand serves POST /installer/exchange.
func (s *Server) ExchangeCommand(w http.ResponseWriter, r *http.Request) {
	serveInstaller(w, r, s.Runs.AuthenticateCommand, maxBodyBytes, s.Runs.Exchange)
}

// StartRun serves POST /installer/start.
func (s *Server) StartRun(w http.ResponseWriter, r *http.Request) {
	serveInstaller(w, r, s.Runs.AuthenticateCommand, maxBodyBytes, s.Runs.Start)
}

// PlanRun serves POST /installer/plan.
func (s *Server) PlanRun(w http.ResponseWriter, r *http.Request) {
	serveInstaller(w, r, s.Runs.AuthenticateRun, maxFactsBytes, s.Runs.Plan)
}

// ApproveRun serves POST /installer/approve.
func (s *Server) ApproveRun(w http.ResponseWriter, r *http.Request) {
	serveInstaller(w, r, s.Runs.AuthenticateRun, maxFactsBytes, s.Runs.Approve)
}

// ReportProgress serves POST /installer/progress.
func (s *Server) ReportProgress(w http.ResponseWriter, r *http.Request) {
	serveInstaller(w, r, s.Runs.AuthenticateRun, maxBodyBytes, s.Runs.Progress)
}

// GetRunFile serves GET /installer/files/{sha256}.
func (s *Server) GetRunFile(w http.ResponseWriter, r *http.Request, sha256 string) {
	var content []byte
	caller, err := s.Runs.AuthenticateRun(r.Context(), bearerToken(r))
	if err == nil {
		content, err = s.Runs.File(r.Context(), caller, sha256)
	}
	respondToInstaller(w, r, bare{"application/octet-stream", content}, err)
}

func serveInstaller(w http.ResponseWriter, r *http.Request, authenticate func(context.Context, string) (run.Caller, error), limit int64,
	call func(context.Context, run.Caller, run.Form) (run.Reply, error),
) {
	var form run.Form
	var reply run.Reply
	caller, err := authenticate(r.Context(), bearerToken(r))
	if err == nil {
		form, err = readForm(r, limit)
	}
	if err == nil {
		reply, err = call(r.Context(), caller, form)
	}
	respondToInstaller(w, r, bareText(reply.String()), err)
}

// respondToInstaller gives an error in lines to a client that asks for text, since bash has no JSON parser.
func respondToInstaller(w http.ResponseWriter, r *http.Request, reply bare, err error) {
	if err != nil && r.Header.Get("Accept") == "text/plain" {
		status, message := Explain(r.Context(), err)
		bareText(run.ErrorReply(message).String()).write(w, status)
		return
	}
	respond(w, r, reply, err)
}

func readForm(r *http.Request, limit int64) (run.Form, error) {
	if r.ContentLength > limit {
		return nil, errTooLarge(limit)
	}
	r.Body = http.MaxBytesReader(nil, r.Body, limit)
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, refusal.Malformed.Errorf("The request body must be a multipart form.")
	}
	form := run.Form{}
	for range maxFormParts {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return form, nil
		} else if err != nil {
			return nil, readError(err)
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return nil, readError(err)
		}
		form[part.FormName()] = string(content)
	}
	return nil, refusal.TooLarge.Errorf("The form has %d parts or more.", maxFormParts)
}
