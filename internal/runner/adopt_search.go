package runner

import (
	"context"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/crd"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// listCandidates adds to the facts every install that an adoption could mean, with its history.
func (r *runner) listCandidates(ctx context.Context) error {
	// A first install that is pending may have no Deployment yet. Without the right to see it, it counts as none.
	unsettled, _ := r.cluster.UnsettledReleases(ctx)
	r.facts.Candidates = map[component.Name][]plan.Candidate{}
	for name, own := range r.releases {
		installs := slices.Clone(r.facts.Found[name])
		for _, release := range append([]component.Release{own.watched.Release}, unsettled...) {
			if !slices.ContainsFunc(installs, func(found plan.Controller) bool { return found.Release == release }) {
				installs = append(installs, plan.Controller{Release: release})
			}
		}
		for _, install := range installs {
			history, err := r.historyOf(name, install.Release)
			if err != nil {
				return err
			}
			isMeant := install.Release == own.watched.Release || name.HasChart(history.Newest().Chart, own.watched.Charts)
			if install.Name != "" || history.Observation().Exists() && isMeant {
				r.facts.Candidates[name] = append(r.facts.Candidates[name],
					plan.Candidate{Controller: install, History: history})
			}
		}
	}
	return nil
}

func (r *runner) historyOf(name component.Name, of component.Release) (plan.History, error) {
	if of.Name == "" {
		return nil, nil
	}
	opened, err := r.openRelease(name, protocol.Watched{Release: of})
	if err == nil {
		opened.history, err = opened.History()
	}
	return opened.outline(), err
}

// ownerOfCRDs names whoever else keeps the CRDs of a release's own chart up to date, such as a karpenter-crd release.
func (r *runner) ownerOfCRDs(ctx context.Context, of *release, names []string) (string, error) {
	found, err := r.cluster.CRDMetadata(ctx, names)
	for _, metadata := range found {
		live := crd.Definition{ObjectMeta: metadata.ObjectMeta}
		_, live.Spec.Group, _ = strings.Cut(metadata.Name, ".")
		if owner := crd.Owner(&live, of.watched.Release, r.cluster.Serves(crd.AutoMode)); owner != "" {
			return owner, nil
		}
	}
	return "", err
}
