package rollout

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/checkin"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// releaseSubject gives a cluster a release by saving it as the target.
type releaseSubject struct {
	scope
	release *catalog.Release
}

func (s scope) releaseSubject(version string) (releaseSubject, error) {
	release, found := s.published.Find(version)
	if !found {
		return releaseSubject{}, refusal.Invalid.Errorf("%.80q is not a published release.", version)
	}
	return releaseSubject{s, release}, nil
}

// reach leaves out the providers that the release has no chart for. As their target, it would leave them none.
func (r releaseSubject) reach() db.ClusterListReachedParams {
	paths := []string{"0 == 1"}
	for _, provider := range values.Providers {
		hasChart := func(name component.Name) bool {
			_, has := r.release.Pin(provider.Slot(name))
			return has
		}
		if slices.ContainsFunc(provider.Components(), hasChart) {
			selector, _ := label.ParseSelector(label.Provider + "=" + string(provider)) // It is a constant.
			paths = append(paths, "("+selector.JSONPath()+")")
		}
	}
	return db.ClusterListReachedParams{Path: strings.Join(paths, " || ")}
}

// hold keeps the release out of the cluster's channel, even if it is promoted to that later.
// A cluster that has taken it from there already is left alone, or it would be ahead of its target.
func (r releaseSubject) hold(of settings.Stored) settings.Stored {
	held := of
	held.Withheld = append(r.others(of.Withheld), r.release.Version)
	before := fleet.Statuses(of, of.Resolve(r.published))
	for i, status := range fleet.Statuses(held, held.Resolve(r.published)) {
		hadIt := before[i].Presence == fleet.Installed && !before[i].Behind && !before[i].Ahead
		if hadIt && before[i].Target != nil && (status.Ahead || status.Target == nil) {
			return of
		}
	}
	return held
}

func (r releaseSubject) others(versions []string) []string {
	return slices.DeleteFunc(slices.Clone(versions), r.release.Is)
}

func (r releaseSubject) give(_ context.Context, of settings.Stored) (settings.Stored, error) {
	if !r.isGiven(of) {
		of.Settings.TargetRelease = &r.release.Version
	}
	return of, nil
}

// takeBack leaves a target that someone has saved since.
func (r releaseSubject) takeBack(_ context.Context, of settings.Stored, previous Previous) (settings.Stored, error) {
	if r.isGiven(of) {
		of.Settings.TargetRelease = previous.TargetRelease
	}
	return of, nil
}

func (r releaseSubject) isGiven(of settings.Stored) bool {
	return of.Settings.TargetRelease != nil && r.release.Is(*of.Settings.TargetRelease)
}

func (r releaseSubject) lackedBy(status fleet.Status) bool { return status.Behind || status.Ahead }

func (r releaseSubject) whyNoAgent(agent cluster.Agent, _ cluster.Cluster, desired plan.Desired) string {
	return checkin.WhyNoUpgrade(agent, desired)
}

func (r releaseSubject) lift(hold plan.Hold) plan.Hold {
	hold.Versions = nil
	return hold
}

// finish offers the release to its clusters again, for when they go back to their channel.
func (r releaseSubject) finish(ctx context.Context, author auth.Actor, _, done []uuid.UUID) error {
	return r.rewrite(ctx, author, done, func(of settings.Stored) (settings.Stored, error) {
		of.Withheld = r.others(of.Withheld)
		return of, nil
	})
}
