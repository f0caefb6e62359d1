package httpapi

import (
	"net/http"
	"strconv"

	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy"
)

// GetInstaller serves GET /installers/{sha256}.
func (s *Server) GetInstaller(w http.ResponseWriter, r *http.Request, sha256 string) {
	content, err := s.Downloads.Script(r.Context(), sha256)
	respond(w, r, bareText(string(content)), err)
}

// GetAgentChart serves GET /installers/charts/cloudpilot-agent.tgz.
func (s *Server) GetAgentChart(w http.ResponseWriter, r *http.Request) {
	archive, err := deploy.AgentChart()
	respond(w, r, bare{"application/gzip", archive}, err)
}

// GetRunner serves GET /installers/runners/{sha256}.
func (s *Server) GetRunner(w http.ResponseWriter, r *http.Request, sha256 string) {
	runner, err := s.Downloads.Runner(r.Context(), sha256)
	if err != nil {
		WriteError(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Encoding", "gzip")
	w.Header().Set("Content-Length", strconv.FormatInt(runner.Size, 10))
	// The status has been sent by now. The client sees a failure as a reply that is too short.
	if err := runner.Send(r.Context(), w); err != nil {
		zerolog.Ctx(r.Context()).Warn().Err(err).Msg("the download of a runner was cut short")
	}
}

// GetRunFile serves GET /installer/files/{sha256}.
func (s *Server) GetRunFile(w http.ResponseWriter, r *http.Request, sha256 string) {
	var content []byte
	caller, err := s.Commands.AuthenticateRun(r.Context(), bearerToken(r))
	if err == nil {
		content, err = s.Runs.File(r.Context(), caller, sha256)
	}
	respondToInstaller(w, r, bare{"application/octet-stream", content}, err)
}
