package apply

import (
	"cmp"
	"fmt"
	"path"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleetfile"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// plan is what it takes to make the console agree with some files. Making one does no I/O.
// What is equal gets no edit, so it is not even checked. Each edit names the revision that its diff starts from.
type plan struct {
	published catalog.Catalog
	request   changeset.Request
	changes   []Change
	findings  []fleetfile.Finding

	clusterFolders map[uuid.UUID]string
	setFolders     map[string]string
}

func newPlan(now state, wanted fleetfile.Fleet, published catalog.Catalog, prune bool) (*plan, error) {
	p := &plan{published: published, clusterFolders: map[uuid.UUID]string{}, setFolders: map[string]string{}}
	if len(wanted.Clusters)+len(wanted.Sets) == 0 && len(now.clusters)+len(now.sets) > 0 {
		return nil, refusal.Invalid.Errorf("The folder holds no cluster and no value set. " +
			"Name the one that export wrote, which has clusters/NAME/cluster.yaml in it.")
	}
	unlisted := map[uuid.UUID]settings.Stored{}
	for _, stored := range now.clusters {
		unlisted[stored.ID] = stored
	}
	for _, each := range wanted.Clusters {
		id := each.Record.DeriveID()
		stored, exists := unlisted[id]
		delete(unlisted, id)
		if err := p.putCluster(each, stored, exists); err != nil {
			return nil, err
		}
	}
	for _, each := range wanted.Sets {
		if err := p.putSet(each, now.sets); err != nil {
			return nil, err
		}
	}
	if prune && len(unlisted) > 0 && len(unlisted) == len(now.clusters) {
		return nil, refusal.Invalid.Errorf("The folder holds none of this console's clusters, so pruning would " +
			"delete them all. Check the folder and the console's address. If you do mean it, delete them one by one.")
	}
	p.dropUnlisted(unlisted, now.sets, prune)
	return p, nil
}

func (p *plan) dropUnlisted(clusters map[uuid.UUID]settings.Stored, sets valueset.Sets, prune bool) {
	action := Keep
	if prune {
		action = Delete
	}
	for id, stored := range clusters {
		p.changes = append(p.changes, Change{Action: action, Name: stored.Name, Cluster: &stored.Record})
		if prune {
			edit := changeset.ClusterEdit{ID: id, Delete: true, BaseRevision: &stored.Revision}
			p.request.Clusters = append(p.request.Clusters, edit)
		}
	}
	for _, stored := range sets {
		if _, listed := p.setFolders[stored.Name]; listed {
			continue
		}
		p.changes = append(p.changes, Change{Action: action, Name: stored.Name})
		if prune {
			edit := changeset.SetEdit{Name: stored.Name, BaseRevision: &stored.Revision}
			p.request.Sets = append(p.request.Sets, edit)
		}
	}
}

func (p *plan) putSet(wanted fleetfile.Set, sets valueset.Sets) (err error) {
	p.setFolders[wanted.Name] = wanted.Folder
	change := Change{Action: Add, Name: wanted.Name}
	stored, exists := sets.Find(wanted.Name)
	var before fleetfile.Files
	if exists {
		// A text that differs only in its line ends or a BOM stays as it is.
		if shell.Normalize(stored.NAValues) == wanted.NAValues {
			wanted.NAValues = stored.NAValues
		}
		if shell.Normalize(stored.WAValues) == wanted.WAValues {
			wanted.WAValues = stored.WAValues
		}
		if len(wanted.Changed(stored.Content)) == 0 {
			return nil
		}
		change.Action = Edit
		before, err = fleetfile.Set{Name: stored.Name, Content: stored.Content}.Files()
	}
	after, errAfter := wanted.Files()
	change.Diffs = diffFiles(wanted.Folder, before, after)
	p.changes = append(p.changes, change)
	edit := changeset.SetEdit{Name: wanted.Name, Content: &wanted.Content, BaseRevision: &stored.Revision}
	p.request.Sets = append(p.request.Sets, edit)
	return cmp.Or(err, errAfter)
}

func (p *plan) putCluster(wanted fleetfile.Cluster, stored settings.Stored, exists bool) (err error) {
	id := wanted.Record.DeriveID()
	p.clusterFolders[id] = wanted.Folder
	next := fleetfile.Cluster{Record: wanted.Record, Settings: stored.Settings.ReplacedBy(wanted.Settings)}
	p.warnOfLostAdoptions(wanted, next.Settings)
	change := Change{Action: Add, Name: wanted.Record.Name, Cluster: &wanted.Record}
	edit := changeset.ClusterEdit{ID: id, BaseRevision: &stored.Revision}
	edit.Settings = func(settings.Stored, catalog.Catalog) (settings.Settings, []check.Finding, error) {
		return next.Settings, nil, nil
	}
	var before fleetfile.Files
	if exists {
		next.Record, edit.Patch = p.patch(stored.Cluster, wanted)
		if next.Record.RecordRevision == stored.RecordRevision && next.Settings.Equal(stored.Settings) {
			return nil
		}
		change.Action = Edit
		before, err = fleetfile.Cluster{Record: stored.Record, Settings: stored.Settings}.Files()
	} else {
		edit.Record = &wanted.Record
	}
	after, errAfter := next.Files()
	change.Diffs = diffFiles(wanted.Folder, before, after)
	p.changes, p.request.Clusters = append(p.changes, change), append(p.request.Clusters, edit)
	p.checkOverlays(wanted, stored.Settings, next)
	return cmp.Or(err, errAfter)
}

// patch returns the record as the files would leave it, and the patch for that.
func (p *plan) patch(stored cluster.Cluster, wanted fleetfile.Cluster) (cluster.Record, cluster.Patch) {
	patch := stored.PatchTo(wanted.Record)
	patch.BaseRevision = &stored.RecordRevision
	record, err := stored.Patched(patch)
	if err != nil {
		// The fields are valid, so this is a Helm release that cannot move.
		at, _ := wanted.PlaceOf("helmReleases")
		p.refuse(at, fleetfile.InvalidFile, err)
		return stored.Record, cluster.Patch{}
	}
	return record, patch
}

func (p *plan) checkOverlays(wanted fleetfile.Cluster, before settings.Settings, next fleetfile.Cluster) {
	findings, err := before.CheckOverlays(next.Record, next.Settings, p.published)
	if err != nil {
		p.refuse(fleetfile.Place{File: path.Join(wanted.Folder, fleetfile.OverlaysFile)}, overlay.Invalid, err)
	}
	for _, finding := range findings {
		p.findings = append(p.findings, wanted.LocateOverlay(finding))
	}
}

func (p *plan) refuse(at fleetfile.Place, code check.Code, cause error) {
	p.findings = append(p.findings, at.At(check.Finding{Code: code, Severity: check.Error, Message: cause.Error()}))
}

func (p *plan) warnOfLostAdoptions(wanted fleetfile.Cluster, next settings.Settings) {
	for _, name := range component.All {
		if at, adopted := wanted.PlaceOf("adopted." + string(name)); adopted && next.Adopted[name] == nil {
			p.findings = append(p.findings, at.At(check.Finding{
				Code: fleetfile.NotAdopted, Severity: check.Warning,
				Message: fmt.Sprintf("The %s was adopted where these files come from, and is not here. So the whole "+
					"profile applies, and an upgrade may change the release. Run the adopt command first, or remove "+
					"this line.", name.Spec().Title),
			}))
		}
	}
}
