package httpapi

import (
	"cmp"
	"context"
	"net/http"

	"github.com/google/uuid"
	"github.com/oapi-codegen/nullable"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// AddCluster serves POST /clusters.
func (s *Server) AddCluster(w http.ResponseWriter, r *http.Request) {
	serve(w, r, unlessDryRun(r, auth.Operate), func(ctx context.Context, actor auth.Actor) (any, error) {
		options, errOptions := optionsIn(r)
		body, errBody := decode[api.NewCluster](r)
		if err := cmp.Or(errOptions, errBody); err != nil {
			return nil, err
		}
		outcome, err := s.Changes.AddCluster(ctx, actor, cluster.Record{
			Name: body.ClusterName, Provider: values.Provider(body.CloudProvider), Region: body.Region, AccountID: body.AccountID,
			ProjectID: valueOf(body.ProjectID), Location: valueOf(body.ClusterLocation),
			Identity: valueOf(body.Identity), ProviderClusterID: valueOf(body.ProviderClusterID),
			NARelease: releaseIn(valueOf(body.HelmReleases).Na), WARelease: releaseIn(valueOf(body.HelmReleases).Wa),
			Labels: valueOf(body.Labels),
		}, options)
		if err != nil {
			return nil, err
		}
		return s.editedCluster(ctx, actor, outcome, options)
	})
}

// editedCluster returns the cluster as a change left it, or would leave it, with what its check found.
func (s *Server) editedCluster(ctx context.Context, actor auth.Actor, outcome changeset.Outcome,
	options changeset.Options,
) (_ api.Cluster, err error) {
	var edited fleet.Overview
	if after := outcome.Clusters[0].After; options.DryRun {
		edited, err = s.Fleet.Overview(ctx, actor, after)
	} else {
		edited, err = s.Fleet.Get(ctx, actor, after.ID)
	}
	reply := clusterOf(edited)
	if report := reportOf(outcome.Report); outcome.Changed+len(report.Findings)+len(report.ValueChanges) > 0 {
		reply.Findings, reply.ValueChanges = &report.Findings, &report.ValueChanges
	}
	return reply, err
}

// GetCluster serves GET /clusters/{id}.
func (s *Server) GetCluster(w http.ResponseWriter, r *http.Request, id string) {
	serveCluster(w, r, id, auth.Read, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		found, err := s.Fleet.Get(ctx, actor, id)
		return clusterOf(found), err
	})
}

// ChangeCluster serves PATCH /clusters/{id}.
func (s *Server) ChangeCluster(w http.ResponseWriter, r *http.Request, id string) {
	serveCluster(w, r, id, unlessDryRun(r, auth.Operate), func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		options, errOptions := optionsIn(r)
		body, errBody := decode[api.ClusterPatch](r)
		if err := cmp.Or(errOptions, errBody); err != nil {
			return nil, err
		}
		labels, _ := body.Labels.Get()
		outcome, err := s.Changes.ChangeCluster(ctx, actor, id, cluster.Patch{
			Fields: fieldsOf(body), Labels: labels, ClearLabels: body.Labels.IsNull(), BaseRevision: body.BaseRecordRevision,
		}, options)
		if err != nil {
			return nil, err
		}
		return s.editedCluster(ctx, actor, outcome, options)
	})
}

func fieldsOf(body api.ClusterPatch) values.Record {
	patch := values.Record{}
	for field, value := range map[values.Field]*string{
		values.ClusterName: body.ClusterName, values.CloudProvider: (*string)(body.CloudProvider), values.Region: body.Region, values.AccountID: body.AccountID,
	} {
		if value != nil {
			patch[field] = *value
		}
	}
	for field, value := range map[values.Field]nullable.Nullable[string]{
		values.ProjectID: body.ProjectID, values.ClusterLocation: body.ClusterLocation, values.Identity: body.Identity, values.ProviderClusterID: body.ProviderClusterID,
	} {
		if value.IsSpecified() {
			patch[field], _ = value.Get() // Null gives "", which unsets.
		}
	}
	releases, _ := body.HelmReleases.Get()
	for name, release := range map[component.Name]nullable.Nullable[api.HelmReleaseDraft]{
		component.NA: releases.Na, component.WA: releases.Wa,
	} {
		given, _ := release.Get()
		unsets := body.HelmReleases.IsNull() || release.IsNull()
		for field, value := range map[values.Field]nullable.Nullable[string]{
			cluster.NameField(name): given.Name, cluster.NamespaceField(name): given.Namespace,
		} {
			if unsets || value.IsSpecified() {
				patch[field], _ = value.Get()
			}
		}
	}
	return patch
}

// releaseIn leaves empty what a request does not give.
func releaseIn(field nullable.Nullable[api.HelmReleaseDraft]) (release component.Release) {
	given, _ := field.Get()
	release.Name, _ = given.Name.Get()
	release.Namespace, _ = given.Namespace.Get()
	return release
}

// ListClusterEdits serves GET /clusters/{id}/edits.
func (s *Server) ListClusterEdits(w http.ResponseWriter, r *http.Request, id string, params api.ListClusterEditsParams) {
	serveCluster(w, r, id, auth.Read, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[cluster.Edit], error) {
			return s.Clusters.Edits(ctx, actor, id, request)
		}, editOf)
	})
}

func editOf(edit cluster.Edit) api.ClusterEdit {
	return api.ClusterEdit{
		RecordRevision: edit.RecordRevision, Author: edit.Author, CreatedAt: edit.CreatedAt,
		Approver: optional(edit.Approver),
		Changes: convertAll(edit.Changes, func(change cluster.FieldChange) api.FieldChange {
			return api.FieldChange{Field: string(change.Field), From: change.From, To: change.To}
		}),
	}
}

// DeleteCluster serves DELETE /clusters/{id}.
func (s *Server) DeleteCluster(w http.ResponseWriter, r *http.Request, id string) {
	serveCluster(w, r, id, auth.Operate, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		return nil, s.Changes.DeleteCluster(ctx, actor, id)
	})
}

// UnbindCluster serves DELETE /clusters/{id}/binding.
func (s *Server) UnbindCluster(w http.ResponseWriter, r *http.Request, id string) {
	serveCluster(w, r, id, auth.Operate, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		return nil, s.Changes.UnbindCluster(ctx, actor, id)
	})
}

func clusterOf(found fleet.Overview) api.Cluster {
	releases := api.HelmReleases{Wa: api.HelmRelease(found.Release(component.WA))}
	if found.Provider.HasNA() {
		releases.Na = new(api.HelmRelease(found.Release(component.NA)))
	}
	return api.Cluster{
		HelmReleases: releases, Labels: found.Labels.With(nil),
		ValueSets: convertAll(found.Sets, func(set valueset.Set) string { return set.Name }),
		ClusterID: found.ID.String(), ClusterName: found.Name, CloudProvider: api.Provider(found.Provider),
		Region: found.Region, AccountID: found.AccountID,
		ProjectID: optional(found.ProjectID), ClusterLocation: found.Fields()[values.ClusterLocation],
		Identity: optional(found.Identity), ProviderClusterID: optional(found.ProviderClusterID), KubeSystemUID: optional(found.KubeSystemUID),
		Revision: found.Revision, RecordRevision: found.RecordRevision, CreatedAt: found.CreatedAt, ObservedAt: optional(found.ObservedAt()),
		PendingChanges: found.PendingChanges(), Conditions: conditionsOf(found.Conditions()), Components: convertAll(found.Components, componentOf),
		Agent: agentOf(found.Agent),
	}
}

func componentOf(status fleet.Status) api.Component {
	shown := api.Component{
		Name: api.ComponentName(status.Component), State: api.ComponentState(status.Presence), InstalledVersion: optional(status.InstalledVersion),
		PendingChanges: status.Pending(), Conditions: conditionsOf(status.Conditions()),
		Problems: optional(status.Seen.Problems()), FailedRun: optional(status.FailedRun),
		NodeAgent: status.Seen.NodeAgent, StorageClass: optional(status.Seen.StorageClass),
		Drift: convertAll(status.Seen.Drift, func(drift plan.Drift) api.Drift { return api.Drift(drift) }),
	}
	shown.ManagedBy, shown.Adoptable, shown.Held = optional(status.ManagedBy), optional(status.Adoptable), optional(status.Held)
	if len(status.Found) > 0 {
		shown.Found = new(convertAll(status.Found, installOf))
	}
	if target := status.Target; target != nil {
		shown.TargetVersion, shown.TargetRelease = &target.Version, &target.Release.Version
	}
	return shown
}

func installOf(found plan.Controller) api.Install {
	return api.Install{
		Deployment: found.Name, Namespace: found.Namespace, HelmRelease: optional(api.HelmRelease(found.Release)),
		Chart: optional(found.Chart), Version: optional(found.Version), ManagedBy: optional(found.ManagedBy),
	}
}

func conditionsOf(conditions []fleet.Condition) []api.Condition {
	return convertAll(conditions, func(condition fleet.Condition) api.Condition { return api.Condition(condition) })
}
