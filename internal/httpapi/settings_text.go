package httpapi

import (
	"context"
	"net/http"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// GetPreRun serves GET /clusters/{id}/setting/pre-run.
func (s *Server) GetPreRun(w http.ResponseWriter, r *http.Request, id string) {
	s.getText(w, r, id, check.PreRun)
}

// SavePreRun serves PUT /clusters/{id}/setting/pre-run.
func (s *Server) SavePreRun(w http.ResponseWriter, r *http.Request, id string, params api.SavePreRunParams) {
	s.saveText(w, r, id, check.PreRun, settings.Draft{BaseRevision: params.BaseRevision, Force: valueOf(params.Force)})
}

// GetPostRun serves GET /clusters/{id}/setting/post-run.
func (s *Server) GetPostRun(w http.ResponseWriter, r *http.Request, id string) {
	s.getText(w, r, id, check.PostRun)
}

// SavePostRun serves PUT /clusters/{id}/setting/post-run.
func (s *Server) SavePostRun(w http.ResponseWriter, r *http.Request, id string, params api.SavePostRunParams) {
	s.saveText(w, r, id, check.PostRun, settings.Draft{BaseRevision: params.BaseRevision, Force: valueOf(params.Force)})
}

// GetNAValues serves GET /clusters/{id}/setting/na-values.
func (s *Server) GetNAValues(w http.ResponseWriter, r *http.Request, id string) {
	s.getText(w, r, id, check.NAValues)
}

// SaveNAValues serves PUT /clusters/{id}/setting/na-values.
func (s *Server) SaveNAValues(w http.ResponseWriter, r *http.Request, id string, params api.SaveNAValuesParams) {
	s.saveText(w, r, id, check.NAValues, settings.Draft{BaseRevision: params.BaseRevision, Force: valueOf(params.Force)})
}

// GetWAValues serves GET /clusters/{id}/setting/wa-values.
func (s *Server) GetWAValues(w http.ResponseWriter, r *http.Request, id string) {
	s.getText(w, r, id, check.WAValues)
}

// SaveWAValues serves PUT /clusters/{id}/setting/wa-values.
func (s *Server) SaveWAValues(w http.ResponseWriter, r *http.Request, id string, params api.SaveWAValuesParams) {
	s.saveText(w, r, id, check.WAValues, settings.Draft{BaseRevision: params.BaseRevision, Force: valueOf(params.Force)})
}

func (s *Server) getText(w http.ResponseWriter, r *http.Request, id string, field check.Field) {
	serveCluster(w, r, id, auth.ReadShell, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		found, err := s.Settings.Open(ctx, actor, id, auth.ReadShell)
		return bareText(found.Settings.RawText(field)), err
	})
}

// saveText saves the draft with the request's body as one of its texts.
func (s *Server) saveText(w http.ResponseWriter, r *http.Request, id string, field check.Field, draft settings.Draft) {
	serveCluster(w, r, id, auth.EditValues, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		body, err := readBody(r)
		if err != nil {
			return nil, err
		}
		draft.SetText(field, string(body))
		return savedOf(s.Settings.Save(ctx, actor, id, draft))
	})
}
