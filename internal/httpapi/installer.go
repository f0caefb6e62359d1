package httpapi

import (
	"context"
	"net/http"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol/lines"
)

// maxFactsBytes holds 5,000 nodes with 6 KiB of labels and taints each.
const maxFactsBytes = 32 << 20

// ConnectCluster serves POST /installer/connect.
func (s *Server) ConnectCluster(w http.ResponseWriter, r *http.Request) {
	serveInstaller(w, r, s.Commands.AuthenticateCommand, maxFactsBytes, s.Connect.Connect, s.connectFromShell)
}

// ExchangeCommand serves POST /installer/exchange.
func (s *Server) ExchangeCommand(w http.ResponseWriter, r *http.Request) {
	serveInstaller(w, r, s.Commands.AuthenticateCommand, maxBodyBytes, s.Connect.Exchange, s.exchangeFromShell)
}

// StartRun serves POST /installer/start.
func (s *Server) StartRun(w http.ResponseWriter, r *http.Request) {
	serveInstaller(w, r, s.Commands.AuthenticateCommand, maxBodyBytes, s.Runs.Start, s.startFromShell)
}

// ReportPreRunFailure serves POST /installer/pre-run-failed.
func (s *Server) ReportPreRunFailure(w http.ResponseWriter, r *http.Request) {
	serveInstaller(w, r, s.Commands.AuthenticateCommand, maxBodyBytes, noData(s.Runs.FailInPreRun), s.failInPreRunFromShell)
}

// ReportNodes serves POST /installer/nodes.
func (s *Server) ReportNodes(w http.ResponseWriter, r *http.Request) {
	serveInstaller(w, r, s.Commands.AuthenticateRun, maxFactsBytes, noData(s.Runs.RecordNodes), nil)
}

// PlanRun serves POST /installer/plan.
func (s *Server) PlanRun(w http.ResponseWriter, r *http.Request) {
	serveInstaller(w, r, s.Commands.AuthenticateRun, maxFactsBytes, s.Runs.Plan, s.planFromShell)
}

// ApproveRun serves POST /installer/approve.
func (s *Server) ApproveRun(w http.ResponseWriter, r *http.Request) {
	serveInstaller(w, r, s.Commands.AuthenticateRun, maxFactsBytes, noData(s.Runs.Approve), s.approveFromShell)
}

// ReportProgress serves POST /installer/progress.
func (s *Server) ReportProgress(w http.ResponseWriter, r *http.Request) {
	serveInstaller(w, r, s.Commands.AuthenticateRun, maxBodyBytes, s.Runs.Progress, s.progressFromShell)
}

// call answers one request of a runner or a shell installer.
type call[Request, Reply any] = func(context.Context, command.Caller, Request) (Reply, error)

func noData[Request any](do func(context.Context, command.Caller, Request) error) call[Request, any] {
	return func(ctx context.Context, caller command.Caller, request Request) (any, error) {
		return nil, do(ctx, caller, request)
	}
}

// serveInstaller answers the runner's JSON with fromRunner, and the shell installer's form with fromShell, if there is one.
func serveInstaller[Request, Reply any](w http.ResponseWriter, r *http.Request, authenticate func(context.Context, string) (command.Caller, error),
	limit int64, fromRunner call[Request, Reply], fromShell call[lines.Form, lines.Reply],
) {
	caller, err := authenticate(r.Context(), bearerToken(r))
	if err == nil && r.ContentLength > limit {
		err = errTooLarge(limit)
	}
	if err != nil {
		respondToInstaller(w, r, nil, err)
		return
	}
	r.Body = http.MaxBytesReader(nil, r.Body, limit)
	if fromShell != nil && !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		serveShell(w, r, caller, fromShell)
		return
	}
	request, err := decodeReport[Request](r, limit)
	if err != nil {
		WriteError(w, r, err)
		return
	}
	reply, err := fromRunner(r.Context(), caller, request)
	respond(w, r, reply, err)
}
