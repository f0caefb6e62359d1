package rollout

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/checkin"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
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

// ReachedByRelease returns those of some clusters that a rollout of a release would be about.
func (s *Service) ReachedByRelease(ctx context.Context, version string, ids []uuid.UUID) ([]uuid.UUID, error) {
	published, err := s.Releases.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	release, found := published.Find(version)
	if !found {
		return nil, nil
	}
	now := scope{s, s.DB.Queries, published}
	reached, err := now.reachedAmong(ctx, releaseSubject{now, release}, ids)
	return idsOf(reached), err
}

// reaches leaves out the providers that the release has no chart for. As their target, it would leave them none.
func (r releaseSubject) reaches(of traits) bool {
	provider := values.Provider(of.labels[label.Provider])
	return slices.ContainsFunc(provider.Components(), func(name component.Name) bool {
		_, has := r.release.Pin(provider.Slot(name))
		return has
	})
}

func (r releaseSubject) concerns(_, given plan.Desired) (names []component.Name) {
	for _, each := range given.Components {
		if each.Target != nil {
			names = append(names, each.Name)
		}
	}
	return names
}

// hold keeps the release out of the cluster's channel, even if it is promoted to that later.
// A cluster that has it already is left alone, or it would be ahead of its channel.
func (r releaseSubject) hold(of settings.Stored) settings.Stored {
	if r.isGiven(of) {
		return of
	}
	held := of
	held.Withheld = append(of.WithheldBut(r.release.Version), r.release.Version)
	following := held
	following.Settings.TargetRelease = nil
	for _, status := range fleet.Statuses(following, following.Resolve(r.published)) {
		pin, has := r.release.Pin(of.Provider.Slot(status.Component))
		runsIt := has && catalog.BareVersion(pin.Version) == catalog.BareVersion(status.InstalledVersion)
		if runsIt && (status.Ahead || status.Target == nil) {
			return of
		}
	}
	return held
}

func (r releaseSubject) give(_ context.Context, of settings.Stored) (settings.Stored, error) {
	if !r.isGiven(of) {
		of.Settings.TargetRelease = &r.release.Version
	}
	of.Withheld = of.WithheldBut(r.release.Version)
	return of, nil
}

// takeBack leaves a target that someone has saved since.
func (r releaseSubject) takeBack(_ context.Context, of settings.Stored, previous Previous) (settings.Stored, error) {
	if r.isGiven(of) {
		of.Settings.TargetRelease = previous.TargetRelease
	}
	return r.hold(of), nil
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

func (r releaseSubject) finish(context.Context, auth.Actor) error { return nil }
