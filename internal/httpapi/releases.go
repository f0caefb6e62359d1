package httpapi

import (
	"context"
	"net/http"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// ListReleases serves GET /releases.
func (s *Server) ListReleases(w http.ResponseWriter, r *http.Request, params api.ListReleasesParams) {
	serve(w, r, auth.Read, func(ctx context.Context, actor auth.Actor) (any, error) {
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[*catalog.Release], error) {
			return s.Releases.List(ctx, actor, request)
		}, releaseOf)
	})
}

// GetRelease serves GET /releases/{version}.
func (s *Server) GetRelease(w http.ResponseWriter, r *http.Request, version string) {
	serve(w, r, auth.Read, func(ctx context.Context, actor auth.Actor) (any, error) {
		found, err := s.Releases.Get(ctx, actor, version)
		if err != nil {
			return nil, err
		}
		return releaseOf(found), nil
	})
}

// PublishRelease serves PUT /releases/{version}.
func (s *Server) PublishRelease(w http.ResponseWriter, r *http.Request, version string) {
	serve(w, r, auth.Administer, func(ctx context.Context, actor auth.Actor) (any, error) {
		dryRun, err := isDryRun(r)
		if err != nil {
			return nil, err
		}
		body, err := decode[api.NewRelease](r)
		if err != nil {
			return nil, err
		}
		publish := s.Releases.Publish
		if dryRun {
			publish = s.Releases.Try
		}
		release, err := publish(ctx, actor, releaseDraftOf(version, body))
		if err != nil {
			return nil, err
		}
		findings, err := s.Releases.Findings(ctx, release)
		if err != nil {
			return nil, err
		}
		impact, err := s.impact(ctx, actor, release, nil, new(paging.MaxSize))
		return struct {
			api.Release
			DryRun   bool          `json:"dryRun,omitempty"`
			Findings []api.Finding `json:"findings"`
			Impact   any           `json:"impact"`
		}{releaseOf(release), dryRun, findingsOf(findings), impact}, err
	})
}

// isDryRun reads the parameter that api/overlay.yaml keeps from the generated code.
func isDryRun(r *http.Request) (bool, error) {
	dryRun, ok := switchIn(r, "dryRun")
	if !ok {
		return false, refusal.Malformed.Errorf("For a dry run, end the address with ?dryRun=true, once.")
	}
	return dryRun, nil
}

// ChangeRelease serves PATCH /releases/{version}.
func (s *Server) ChangeRelease(w http.ResponseWriter, r *http.Request, version string) {
	serve(w, r, auth.Administer, func(ctx context.Context, actor auth.Actor) (any, error) {
		body, err := decode[api.ReleaseChange](r)
		if err != nil {
			return nil, err
		}
		// Whoever has just tried a PUT may expect the same of this route.
		if dryRun, err := isDryRun(r); dryRun || err != nil {
			return nil, refusal.Malformed.Errorf("This route has no dry run. Read the release's impact first.")
		}
		change := store.Change{Channel: (*catalog.Channel)(body.Channel), Withdrawn: body.Withdrawn}
		changed, err := s.Releases.Change(ctx, actor, version, change)
		if err != nil {
			return nil, err
		}
		return releaseOf(changed), nil
	})
}

// GetReleaseImpact serves GET /releases/{version}/impact.
func (s *Server) GetReleaseImpact(w http.ResponseWriter, r *http.Request, version string, params api.GetReleaseImpactParams) {
	serve(w, r, auth.ReadShell, func(ctx context.Context, actor auth.Actor) (any, error) {
		release, err := s.Releases.Get(ctx, actor, version)
		if err != nil {
			return nil, err
		}
		return s.impact(ctx, actor, release, params.Cursor, params.Limit)
	})
}

func (s *Server) impact(
	ctx context.Context, actor auth.Actor, of *catalog.Release, cursor *string, limit *int,
) (any, error) {
	return list(cursor, limit, func(request paging.Request) (paging.Page[fleet.Impact], error) {
		return s.Fleet.Impact(ctx, actor, of, request)
	}, func(impact fleet.Impact) api.Impact {
		return api.Impact{ClusterID: impact.ID.String(), ClusterName: impact.Name, Findings: findingsOf(impact.Gained)}
	})
}

func releaseDraftOf(version string, body api.NewRelease) store.Draft {
	draft := store.Draft{Version: version, Channel: catalog.Channel(valueOf(body.Channel)), Charts: map[values.Slot]store.Source{}}
	for slot, chart := range body.Charts {
		draft.Charts[values.Slot(slot)] = store.Source{
			Profile: valueOf(chart.Profile), UpgradesFrom: valueOf(chart.UpgradesFrom),
			Source: repository.Source{
				Repository: chart.Repository, Name: chart.Name, Version: chart.Version,
				Username: valueOf(chart.Username), Password: valueOf(chart.Password),
				CACertificate: valueOf(chart.CaCertificate), PlainHTTP: valueOf(chart.PlainHTTP),
			},
		}
	}
	return draft
}

func releaseOf(found *catalog.Release) api.Release {
	charts := map[string]api.Chart{}
	for slot, chart := range found.Charts {
		charts[string(slot)] = api.Chart{
			Repository: chart.Repository, Name: chart.Name, Version: chart.Version, Profile: chart.Profile,
			Sha256: chart.SHA256, UpgradesFrom: optional(chart.UpgradesFrom),
		}
	}
	return api.Release{
		Version: found.Version, Channel: api.Channel(found.Channel), Sample: found.Sample, Charts: charts,
		PublishedBy: found.PublishedBy, PublishedAt: found.PublishedAt, Withdrawn: found.Withdrawn,
	}
}
