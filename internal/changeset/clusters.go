package changeset

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// batchSize is how many clusters are in memory at a time, beside those that the request names.
const batchSize = 100

// change is a request in progress.
type change struct {
	*Service
	actor     auth.Actor
	request   Request
	published catalog.Catalog
	// checked holds the fingerprint that each cluster had when it was checked, and report what those checks found.
	checked map[uuid.UUID]uint64
	report  preview.Report
}

// pass is one walk through the clusters that a change reaches. The check makes one, and the transaction another.
type pass struct {
	*change
	queries *db.Queries
	// read returns the rows of some clusters, and may lock them.
	read    func(context.Context, []uuid.UUID) ([]db.Cluster, error)
	outcome Outcome
	// next holds every set as the change leaves it.
	next valueset.Sets
	// view says which sets the actor could read before.
	view valueset.View
	// ids are the clusters to look at, in the order of locking, and edits the places of some in the request.
	ids   []uuid.UUID
	edits map[uuid.UUID]int
	// reachedBy holds the clusters that have been written, by the name of each changed set that reached them.
	reachedBy map[string][]uuid.UUID
}

func (c *change) newPass(ctx context.Context, queries *db.Queries) (_ *pass, err error) {
	p := &pass{change: c, queries: queries, read: queries.ClusterListInOrder, edits: map[uuid.UUID]int{}}
	if p.view, err = c.sets.ViewOf(ctx, queries, c.actor); err != nil {
		return nil, err
	}
	if p.outcome.Sets, p.next, err = c.editSets(ctx, queries, p.view); err != nil {
		return nil, err
	}
	if p.ids, err = reachedBy(ctx, queries, c.actor, p.outcome.Sets); err != nil {
		return nil, err
	}
	p.outcome.Clusters = make([]ClusterResult, len(c.request.Clusters))
	for i, edit := range c.request.Clusters {
		if _, repeated := p.edits[edit.ID]; repeated {
			return nil, c.request.blame(blameOf(edit, ""), errRepeated)
		}
		p.edits[edit.ID], p.ids = i, append(p.ids, edit.ID)
	}
	slices.SortFunc(p.ids, func(a, b uuid.UUID) int { return bytes.Compare(a[:], b[:]) })
	p.ids = slices.Compact(p.ids)
	return p, nil
}

func blameOf(edit ClusterEdit, name string) EditError {
	if edit.Record != nil {
		name = edit.Record.Name
	}
	return EditError{Cluster: edit.ID, name: fmt.Sprintf("Cluster %.80q", cmp.Or(name, edit.ID.String()))}
}

// target is one cluster that a change reaches.
type target struct {
	ClusterResult
	patch cluster.Patch
	// findings are those of the edit of its settings.
	findings []check.Finding
	// valuesDiffer means that it gets other values from sets or labels.
	valuesDiffer bool
}

// eachBatch calls visit with the clusters that the change reaches, and counts them into the outcome.
// looked is how many have been read so far, those that the change leaves alone included.
func (p *pass) eachBatch(ctx context.Context, visit func(targets []target, looked int) error) error {
	looked := 0
	for ids := range slices.Chunk(p.ids, batchSize) {
		rows, err := p.read(ctx, ids)
		if err != nil {
			return fmt.Errorf("read clusters: %w", err)
		}
		var targets []target
		for _, id := range ids {
			var found *settings.Stored
			if len(rows) > 0 && rows[0].ID == id {
				stored, err := p.settings.FromRow(ctx, p.queries, rows[0])
				if err != nil {
					return err
				}
				found, rows = &stored, rows[1:]
			}
			if targets, err = p.addTarget(ctx, targets, id, found); err != nil {
				return err
			}
		}
		looked += len(ids)
		if err := visit(targets, looked); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) addTarget(ctx context.Context, targets []target, id uuid.UUID, found *settings.Stored) ([]target, error) {
	// A cluster that the actor does not see counts as none, so that no answer tells anything of it.
	isHidden := found != nil && !found.SeenBy(p.actor)
	if isHidden {
		found = nil
	}
	edit := ClusterEdit{ID: id}
	at, isNamed := p.edits[id]
	if isNamed {
		edit = p.request.Clusters[at]
	} else if found == nil {
		return targets, nil // It has just been deleted.
	}
	t, err := p.edit(ctx, edit, found)
	if err == nil && isHidden {
		err = cluster.ErrCannotAdd
	}
	if err != nil {
		return nil, p.request.blame(blameOf(edit, t.Before.Name), err)
	}
	if isNamed {
		p.outcome.Clusters[at] = t.ClusterResult
	}
	if !t.Changed() && !t.setsMove() {
		return targets, nil
	}
	if p.outcome.Affected++; t.valuesDiffer {
		p.outcome.Changed++
	}
	return append(targets, t), nil
}

// edit works out what becomes of a cluster. found is nil if there is none.
func (p *pass) edit(ctx context.Context, edit ClusterEdit, found *settings.Stored) (t target, err error) {
	switch t.patch = edit.Patch; {
	case found != nil:
		t.Before = *found
		t.Before.Sets = p.request.before(found.Sets)
	case edit.Record == nil:
		return t, cluster.ErrNotFound
	default:
		if t.Before.Cluster, err = cluster.New(*edit.Record); err != nil {
			return t, err
		}
		t.Added = true
	}
	if edit.BaseRevision != nil && *edit.BaseRevision != t.Before.Revision {
		return t, settings.ErrStaleRevision
	}
	if t.Deleted, t.Unbound = edit.Delete, edit.Unbind; t.Deleted {
		return t, cmp.Or(p.permitRecord(ctx, t), edit.expect(t))
	}
	if edit.Record != nil && edit.Replace {
		t.patch = t.Before.PatchTo(*edit.Record)
		t.patch.BaseRevision = edit.Patch.BaseRevision
	} else if edit.Record != nil {
		if err := t.Before.CheckAgrees(*edit.Record); err != nil {
			return t, err
		}
	}
	t.After = t.Before
	if t.After.Record, err = t.Before.Patched(t.patch); err != nil {
		return t, err
	}
	t.RecordChanged = t.After.RecordRevision != t.Before.RecordRevision
	// A change of a set also reaches the clusters that a rollout has left on an earlier revision.
	for _, set := range p.outcome.Sets {
		if set.Changed() {
			t.After.Pins = t.After.Pins.Without(set.After.Name)
		}
	}
	if t.After.Sets, err = p.sets.For(ctx, p.queries, p.next, t.After.Selectable(), t.After.Pins); err != nil {
		return t, err
	}
	if err := cmp.Or(p.permitRecord(ctx, t), edit.expect(t)); err != nil {
		return t, err
	}
	if err := p.editSettings(&t, edit); err != nil {
		return t, err
	}
	t.valuesDiffer = t.getsOtherValues(p.published)
	return t, nil
}

func (e ClusterEdit) expect(t target) error {
	if e.Expect == nil {
		return nil
	}
	return e.Expect(t.Before, t.After.Sets)
}

func (r ClusterResult) getsOtherValues(published catalog.Catalog) bool {
	return r.After.Resolve(published).SharedEdit(r.Before.Resolve(published)) != ""
}

func (p *pass) editSettings(t *target, edit ClusterEdit) error {
	if edit.Settings == nil {
		return nil
	}
	edited, findings, err := edit.Settings(t.After, p.published)
	edited = t.Before.Settings.SentBy(p.actor, edited)
	if err != nil || edited.Equal(t.Before.Settings) && edit.RestoredFrom == nil {
		return err
	}
	t.After.Settings, t.findings, t.SettingsChanged, t.RestoredFrom = edited, findings, true, edit.RestoredFrom
	t.After.Revision++
	return cmp.Or(p.permitSettings(*t), edited.Validate(p.published))
}

// setsMove reports whether its row has to name other revisions of sets.
func (t target) setsMove() bool {
	return !maps.Equal(t.Before.Pins, t.After.Pins) || !slices.EqualFunc(t.Before.Sets, t.After.Sets, func(a, b valueset.Set) bool {
		return a.Name == b.Name && a.Revision == b.Revision
	})
}

// needsCheck leaves out a cluster with the same layers as before, and a record that only its own values could use.
func (t target) needsCheck() bool {
	// Names and priorities give no other values, but they decide whether two sets conflict.
	layersDiffer := slices.ContainsFunc(component.All, func(name component.Name) bool {
		return !slices.Equal(t.Before.Sets.Stored(name), t.After.Sets.Stored(name))
	})
	return !t.Deleted && (t.SettingsChanged || t.valuesDiffer || layersDiffer || t.RecordChanged && len(t.After.Sets) > 0)
}

var fingerprintSeed = maphash.MakeSeed()

// fingerprint changes whenever another save has changed what a check of the cluster reads.
func (t target) fingerprint() uint64 {
	var hash maphash.Hash
	hash.SetSeed(fingerprintSeed)
	_, _ = fmt.Fprintln(&hash, t.Before.Incarnation, t.Before.Revision, t.Before.RecordRevision, t.Before.Sets.IDs())
	for _, set := range t.After.Sets {
		_, _ = fmt.Fprintln(&hash, set.Name, set.Revision)
	}
	return hash.Sum64()
}
