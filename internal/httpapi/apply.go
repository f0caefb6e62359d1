package httpapi

import (
	"context"
	"net/http"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/apply"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleetfile"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// maxApplyBytes leaves the files room for the escapes of JSON.
const maxApplyBytes = fleetfile.MaxBytes * 3 / 2

// ExportFleet serves GET /export.
func (s *Server) ExportFleet(w http.ResponseWriter, r *http.Request) {
	serve(w, r, auth.ReadShell, func(ctx context.Context, actor auth.Actor) (any, error) {
		exported, err := s.Apply.Export(ctx, actor)
		return api.Export{
			Files: api.FleetFiles(exported.Files), Clusters: exported.Clusters, ValueSets: exported.Sets,
			Limited: actor.Limited(), Warnings: exported.Warnings,
		}, err
	})
}

// ApplyFiles serves POST /apply.
func (s *Server) ApplyFiles(w http.ResponseWriter, r *http.Request, params api.ApplyFilesParams) {
	serve(w, r, unlessDryRun(r, auth.EditValues), func(ctx context.Context, actor auth.Actor) (any, error) {
		body, err := decodeUpTo[api.FilesToApply](r, maxApplyBytes)
		if err != nil {
			return nil, err
		}
		options := applyOptions(ctx, params)
		result, err := s.Apply.Files(ctx, actor, fleetfile.Files(body.Files), valueOf(body.Prune), options)
		return appliedOf(result), err
	})
}

// ApplySettings serves POST /apply/settings.
func (s *Server) ApplySettings(w http.ResponseWriter, r *http.Request, params api.ApplySettingsParams) {
	serve(w, r, unlessDryRun(r, auth.EditValues), func(ctx context.Context, actor auth.Actor) (any, error) {
		body, err := decode[api.SettingsToApply](r)
		if err != nil {
			return nil, err
		}
		if body.Settings.BaseRevision != nil {
			return nil, refusal.Malformed.Errorf("Each cluster has its own baseRevision. Give it beside the clusterID.")
		}
		targets := make([]apply.Target, len(body.Clusters))
		for i, given := range body.Clusters {
			targets[i].BaseRevision = given.BaseRevision
			if targets[i].ID, err = uuid.Parse(given.ClusterID); err != nil {
				return nil, refusal.Malformed.Errorf("%.80q is not the ID of a cluster.", given.ClusterID)
			}
		}
		options := applyOptions(ctx, api.ApplyFilesParams(params))
		result, err := s.Apply.Draft(ctx, actor, targets, draftOf(body.Settings), options)
		return appliedOf(result), err
	})
}

func applyOptions(ctx context.Context, params api.ApplyFilesParams) changeset.Options {
	return changeset.Options{Force: valueOf(params.Force), DryRun: valueOf(params.DryRun), Progress: ProgressOf(ctx)}
}

func appliedOf(result apply.Result) api.Applied {
	return api.Applied{
		Stored: result.Stored, Affected: result.Affected, Changes: convertAll(result.Changes, appliedChangeOf),
		ValueChanges:    convertAll(result.Values, valueChangeOf),
		OmittedFindings: optional(result.OmittedFindings), OmittedValueChanges: optional(result.OmittedValues),
		Findings: convertAll(result.Findings, func(found apply.Finding) api.ClusterFinding {
			shown := clusterFindingOf(found.GroupedFinding)
			shown.File = optional(found.File)
			return shown
		}),
	}
}

func rejectedApplyOf(rejected *apply.RejectedError) api.Applied {
	shown := appliedOf(rejected.Result)
	shown.Forceable = optional(rejected.Forceable)
	return shown
}

func appliedChangeOf(change apply.Change) api.AppliedChange {
	shown := api.AppliedChange{
		Action: api.ApplyAction(change.Action), Name: change.Name,
		Diffs: convertAll(change.Diffs, func(diff apply.Diff) api.AppliedDiff {
			return api.AppliedDiff{Name: diff.Name, Action: api.ApplyAction(diff.Action), Diff: diff.Hunks}
		}),
	}
	if record := change.Cluster; record != nil {
		shown.Cluster = &api.ClusterIdentity{
			ClusterID: change.ID().String(), CloudProvider: api.Provider(record.Provider),
			Region: record.Region, AccountID: record.AccountID,
		}
	}
	return shown
}
