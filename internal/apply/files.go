package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleetfile"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Files makes the console agree with the files of a folder, wholly or not at all.
// With prune, it also deletes the clusters and value sets that they lack.
func (s *Service) Files(ctx context.Context, actor auth.Actor, files fleetfile.Files, prune bool,
	options changeset.Options,
) (Result, error) {
	if err := cmp.Or(actor.Require(options.Needs(auth.EditValues)), files.CheckLimits()); err != nil {
		return Result{}, err
	}
	published, err := s.Releases.Catalog(ctx)
	if err != nil {
		return Result{}, err
	}
	wanted, mistakes := fleetfile.Read(files, published)
	if len(mistakes) > 0 {
		return Result{}, Result{Findings: findingsOf(mistakes)}.rejectFor(mistakes[0])
	}
	if err := authorize(actor, wanted, options); err != nil {
		return Result{}, err
	}
	now, err := s.snapshot(ctx, actor)
	if err != nil {
		return Result{}, err
	}
	p, err := newPlan(now, wanted, published, prune)
	if err != nil {
		return Result{}, err
	}
	// After a mistake the values are still checked, so that one reply has all the findings.
	mistake := slices.IndexFunc(p.findings, fleetfile.Finding.IsError)
	p.request.Options = options
	p.request.DryRun = options.DryRun || mistake >= 0
	outcome, err := s.Changes.Apply(ctx, actor, p.request)
	result := Result{Changes: p.changes, Findings: findingsOf(p.findings)}
	result, err = result.finish(outcome, err, p.request.Options, p.locate)
	if rejected, ok := errors.AsType[*RejectedError](err); ok && mistake >= 0 {
		result, err = rejected.Result, nil
	}
	if err == nil && mistake >= 0 {
		return Result{}, result.rejectFor(p.findings[mistake])
	}
	return result, err
}

// authorize refuses what a key may not change even where it is equal, or the reply would tell what others have.
func authorize(actor auth.Actor, wanted fleetfile.Fleet, options changeset.Options) error {
	for _, each := range wanted.Sets {
		if err := changeset.MayChangeSets(actor, options); err != nil {
			return err
		}
		if err := changeset.CheckOwnSet(actor, each.Content); err != nil {
			return refusal.Forbidden.Errorf("%q: %s", each.Folder, err.Error())
		}
	}
	for _, each := range wanted.Clusters {
		switch {
		case each.Record.SeenBy(actor):
		case actor.ClusterID != nil:
			return refusal.Forbidden.Errorf("This key is limited to cluster %s, and %q is another's folder.",
				actor.ClusterID, each.Folder)
		default:
			return refusal.Forbidden.Errorf(
				"This key is limited to the clusters that match %q, and the labels in %q do not.",
				actor.Selector, each.Folder)
		}
	}
	return nil
}

// locate returns a finding once for each file that it points into. A text that is in no file leaves it as it is.
func (p *plan) locate(group preview.GroupedFinding) []Finding {
	name := fleetfile.TextFiles[group.Field]
	if group.Set != "" {
		if folder, found := p.setFolders[group.Set]; found {
			return []Finding{{group, path.Join(folder, cmp.Or(name, fleetfile.SetFile))}}
		}
		return []Finding{{GroupedFinding: group}}
	}
	var located []Finding
	rest := group
	rest.Clusters.Named = nil
	for _, named := range group.Clusters.Named {
		folder, found := p.clusterFolders[named.ID]
		switch {
		case !found:
			rest.Clusters.Named = append(rest.Clusters.Named, named)
		// One about the merged values has no text. It stays one finding, however many clusters have it.
		case name == "":
			return []Finding{{group, path.Join(folder, fleetfile.RecordFile)}}
		default:
			own := group
			own.Clusters = preview.Clusters{Named: []preview.ClusterName{named}, Count: 1}
			if first := group.Clusters.Named[0]; group.Varies && named != first {
				own.Message = fmt.Sprintf("As in cluster %s, whose finding is: %s", first.Name, group.Message)
			}
			own.Varies = false
			located = append(located, Finding{own, path.Join(folder, name)})
			rest.Clusters.Count--
		}
	}
	if rest.Clusters.Count > 0 || located == nil {
		located = append(located, Finding{GroupedFinding: rest})
	}
	return located
}
