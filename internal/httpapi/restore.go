package httpapi

import (
	"context"
	"net/http"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// PreviewRestore serves GET /clusters/{id}/setting/revisions/{revision}/restore.
func (s *Server) PreviewRestore(w http.ResponseWriter, r *http.Request, id string, revision int64) {
	serveCluster(w, r, id, auth.ReadShell, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		preview, err := s.Settings.PreviewRestore(ctx, actor, id, revision)
		return api.RestorePreview{BaseRevision: preview.BaseRevision, Changes: settingChangesOf(preview.Changes)}, err
	})
}

// RestoreRevision serves POST /clusters/{id}/setting/revisions/{revision}/restore.
func (s *Server) RestoreRevision(w http.ResponseWriter, r *http.Request, id string, revision int64,
	params api.RestoreRevisionParams,
) {
	s.restore(w, r, id, settings.RestoreRequest{
		Revision: revision, BaseRevision: params.BaseRevision, Force: valueOf(params.Force),
	})
}

// RestorePreRun serves POST /clusters/{id}/setting/revisions/{revision}/restore/pre-run.
// It is a route and not a parameter, which an older console would ignore, and so restore everything.
func (s *Server) RestorePreRun(w http.ResponseWriter, r *http.Request, id string, revision int64,
	params api.RestorePreRunParams,
) {
	s.restore(w, r, id, settings.RestoreRequest{
		Revision: revision, PreRunOnly: true, BaseRevision: params.BaseRevision, Force: valueOf(params.Force),
	})
}

func (s *Server) restore(w http.ResponseWriter, r *http.Request, id string, request settings.RestoreRequest) {
	serveCluster(w, r, id, auth.EditValues, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		restored, err := s.Settings.Restore(ctx, actor, id, request)
		return struct {
			api.Settings
			Findings []api.Finding       `json:"findings"`
			Changes  []api.SettingChange `json:"changes"`
		}{
			settingsOf(restored.Revision, restored.Settings), findingsOf(restored.Findings),
			settingChangesOf(restored.Changes),
		}, err
	})
}

func settingChangesOf(changes []settings.Change) []api.SettingChange {
	return convertAll(changes, func(change settings.Change) api.SettingChange {
		return api.SettingChange{Setting: change.Setting, Diff: change.Diff}
	})
}
