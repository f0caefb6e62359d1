package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// GetSettings serves GET /clusters/{id}/setting.
func (s *Server) GetSettings(w http.ResponseWriter, r *http.Request, id string) {
	serveCluster(w, r, id, auth.Read, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		found, err := s.Fleet.Get(ctx, actor, id)
		return settingsOf(found.Revision, found.Settings), err
	})
}

// SaveSettings serves POST /clusters/{id}/setting.
func (s *Server) SaveSettings(w http.ResponseWriter, r *http.Request, id string, params api.SaveSettingsParams) {
	serveCluster(w, r, id, auth.EditValues, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		body, err := decode[api.SettingsDraft](r)
		if err != nil {
			return nil, err
		}
		draft := draftOf(body)
		draft.Force = valueOf(params.Force)
		if fromTerraform(r) {
			return savedOf(s.Settings.SaveFromTerraform(ctx, actor, id, draft))
		}
		return savedOf(s.Settings.Save(ctx, actor, id, draft))
	})
}

// ListRevisions serves GET /clusters/{id}/setting/revisions.
func (s *Server) ListRevisions(w http.ResponseWriter, r *http.Request, id string, params api.ListRevisionsParams) {
	serveCluster(w, r, id, auth.Read, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[settings.Revision], error) {
			return s.Settings.Revisions(ctx, actor, id, request)
		}, revisionOf)
	})
}

func draftOf(body api.SettingsDraft) settings.Draft {
	return settings.Draft{
		BaseRevision: body.BaseRevision, PreRunCommand: body.PreRunCommand, PostRunCommand: body.PostRunCommand,
		NAValues: body.NaValues, WAValues: body.WaValues,
		EnableNodeAgent: body.EnableNodeAgent, StorageClass: body.StorageClass, ImageSource: body.ImageSource,
		Channel: body.Channel, TargetRelease: body.TargetRelease, AutoUpgrade: body.AutoUpgrade, UpgradeOnChange: body.UpgradeOnChange,
		ManageCRDs: body.ManageCRDs, OnDrift: body.OnDrift, AutoApply: body.AutoApply,
		EnableNodeRepair: body.EnableNodeRepair, EnableDiskMonitor: body.EnableDiskMonitor, EnableNodePoolDecommission: body.EnableNodePoolDecommission,
		EnableWorkloadMinNonSpot: body.EnableWorkloadMinNonSpot, MaintenanceEnabled: body.MaintenanceEnabled, Discount: body.Discount,
	}
}

func settingsOf(revision int64, settings settings.Settings) api.Settings {
	return api.Settings{
		Revision: revision, PreRunCommand: settings.PreRunCommand, PostRunCommand: settings.PostRunCommand,
		NaValues: settings.NAValues, WaValues: settings.WAValues,
		EnableNodeAgent: settings.EnableNodeAgent, StorageClass: settings.StorageClass, ImageSource: settings.ImageSource,
		Channel: settings.Channel, TargetRelease: settings.TargetRelease, AutoUpgrade: settings.AutoUpgrade, UpgradeOnChange: settings.UpgradeOnChange,
		ManageCRDs: settings.ManageCRDs, OnDrift: settings.OnDrift, AutoApply: settings.AutoApply,
		EnableNodeRepair: settings.EnableNodeRepair, EnableDiskMonitor: settings.EnableDiskMonitor, EnableNodePoolDecommission: settings.EnableNodePoolDecommission,
		EnableWorkloadMinNonSpot: settings.EnableWorkloadMinNonSpot, MaintenanceEnabled: settings.MaintenanceEnabled, Discount: settings.Discount,
	}
}

// savedOf and revisionOf embed the settings, where the generated types for an allOf repeat each field.
func savedOf(saved settings.Saved, err error) (any, error) {
	return struct {
		api.Settings
		Findings []api.Finding `json:"findings"`
	}{settingsOf(saved.Revision, saved.Settings), findingsOf(saved.Findings)}, err
}

func revisionOf(revision settings.Revision) any {
	return struct {
		api.Settings
		Author       string    `json:"author"`
		Approver     string    `json:"approver,omitempty"`
		CreatedAt    time.Time `json:"createdAt"`
		Changed      []string  `json:"changed"`
		RestoredFrom *int64    `json:"restoredFrom,omitempty"`
	}{
		settingsOf(revision.Number, revision.Settings), revision.Author, revision.Approver,
		revision.CreatedAt, revision.Changed, revision.RestoredFrom,
	}
}

func findingsOf(findings []check.Finding) []api.Finding { return convertAll(findings, findingOf) }

func findingOf(finding check.Finding) api.Finding {
	return api.Finding{
		Code: string(finding.Code), Severity: api.FindingSeverity(finding.Severity), Message: finding.Message,
		Set: optional(finding.Set), Field: optional(string(finding.Field)),
		Line: optional(finding.Line), Column: optional(finding.Column),
		Path: optional(finding.Path), Suggestion: optional(finding.Suggestion),
	}
}
