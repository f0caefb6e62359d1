package rollout

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// Checked is a rollout with what was found before it started. After a dry run, it has no ID.
type Checked struct {
	Rollout
	preview.Report
	// Covered holds the clusters of each stage.
	Covered []preview.Clusters
	// InStages holds the IDs of all those, in order, since Covered names only the first.
	InStages []uuid.UUID
	// Uncovered are the clusters that the change is about, and that no stage matches. They do not get it.
	Uncovered preview.Clusters
	// Unattended are those that nothing would apply it to, so that the rollout waits for a person.
	Unattended []Unattended
	Warnings   []string
	// Set is the value set as it is saved, and as it is to be. It is zero for a release.
	Set changeset.SetResult
}

// Unattended is a group of clusters that no agent would change, for one reason.
type Unattended struct {
	Reason   string
	Clusters preview.Clusters
}

// Start checks a change against every cluster, and gives the first their turn.
// A finding that stops it is a *changeset.RejectedError.
func (s *Service) Start(ctx context.Context, actor auth.Actor, request Request) (Checked, error) {
	err := cmp.Or(Authorize(actor, request.Needs(auth.Operate)), request.validate(), request.checkWithin(actor))
	if err != nil {
		return Checked{}, err
	}
	published, err := s.Releases.Catalog(ctx)
	if err != nil {
		return Checked{}, err
	}
	c := &checking{scope: scope{s, s.DB.Queries, published}, actor: actor, request: request}
	if err := c.check(ctx); err != nil || request.DryRun {
		return c.Checked, err
	}
	err = s.DB.Transact(ctx, func(tx *db.Queries) error { return c.create(ctx, tx) })
	return c.Checked, err
}

// checking is a request on its way to becoming a rollout.
type checking struct {
	scope
	Checked
	actor   auth.Actor
	request Request
}

func (c *checking) check(ctx context.Context) error {
	c.Rollout = Rollout{Name: c.request.name(), Forced: c.request.Force, Status: Running, CreatedBy: c.actor.Name}
	for _, stage := range c.request.Stages {
		c.Stages = append(c.Stages, StageProgress{stage, map[State]int{}})
	}
	checkSubject := c.checkRelease
	if c.request.Change.ValueSet != nil {
		checkSubject = c.checkSet
	}
	subject, found, err := checkSubject(ctx)
	if err != nil {
		return err
	}
	c.Covered, c.Uncovered = found.covered, found.uncovered
	c.InStages = slices.SortedFunc(maps.Keys(found.stages), func(a, b uuid.UUID) int { return slices.Compare(a[:], b[:]) })
	for i, covered := range found.covered {
		c.Stages[i].Counts[Waiting] = covered.Count
	}
	return c.forecast(ctx, subject, found)
}

func (c *checking) checkRelease(ctx context.Context) (subject, coverage, error) {
	subject, err := c.releaseSubject(c.request.Change.TargetRelease)
	if err != nil {
		return nil, coverage{}, err
	}
	if c.Change.TargetRelease = subject.release.Version; subject.release.Withdrawn {
		return nil, coverage{}, refusal.Invalid.Errorf("Release %s is withdrawn. Offer it again, or choose another.",
			subject.release.Version)
	}
	found, err := c.coverFleet(ctx, c.actor, c.Rollout, subject)
	if err != nil {
		return nil, coverage{}, err
	}
	give := func(of settings.Stored, _ catalog.Catalog) (settings.Settings, []check.Finding, error) {
		given, err := subject.give(ctx, of)
		return given.Settings, nil, err
	}
	var edits []changeset.ClusterEdit
	for id := range found.stages {
		edits = append(edits, changeset.ClusterEdit{ID: id, Settings: give})
	}
	_, err = c.dryRun(ctx, changeset.Request{Clusters: edits})
	return subject, found, err
}

func (c *checking) checkSet(ctx context.Context) (subject, coverage, error) {
	asked := c.request.Change.ValueSet
	edit := changeset.SetEdit{Name: asked.Name, Content: &asked.Content, BaseRevision: asked.BaseRevision, EvenIfEqual: true}
	outcome, err := c.dryRun(ctx, changeset.Request{Sets: []changeset.SetEdit{edit}})
	if err != nil {
		return nil, coverage{}, err
	}
	c.Set = outcome.Sets[0]
	c.Change.ValueSet = setChangeOf(c.Set.After)
	subject, err := c.setSubject(ctx, c.Set.After)
	if err != nil {
		return nil, coverage{}, err
	}
	found, err := c.coverFleet(ctx, c.actor, c.Rollout, subject)
	return subject, found, err
}

func (c *checking) dryRun(ctx context.Context, request changeset.Request) (changeset.Outcome, error) {
	request.Options = changeset.Options{DryRun: true, Force: c.request.Force, Progress: c.request.Progress}
	outcome, err := c.Changes.Apply(ctx, c.actor, request)
	c.Report = outcome.Report
	return outcome, err
}

// create stores the rollout. A cluster that was saved since the check is checked again at its turn, as all are.
func (c *checking) create(ctx context.Context, tx *db.Queries) error {
	if err := lockSets(ctx, tx); err != nil {
		return err
	}
	// The gate comes first, so that a proposal uses up no ID.
	found, err := c.coverLocked(ctx, tx)
	if err != nil {
		return err
	}
	if err := c.passGate(ctx, tx, found); err != nil {
		return err
	}
	params := db.RolloutInsertParams{
		Name: c.Name, Forced: c.Forced, Stages: encodeStages(c.request.Stages), CreatedBy: c.actor.Name,
		Approver: c.actor.Approver(),
	}
	if c.Change.ValueSet == nil {
		params.TargetRelease = &c.Change.TargetRelease
	} else {
		staged, err := c.stageSet(ctx, tx)
		if err != nil {
			return err
		}
		params.ValueSet, params.StagedRevision = &staged.Name, &staged.ID
	}
	row, err := tx.RolloutInsert(ctx, params)
	if err != nil {
		return fmt.Errorf("store a rollout: %w", err)
	}
	c.Rollout, err = scope{c.Service, tx, c.published}.work(ctx, row, func(s *step) error {
		if err := s.enlist(ctx, found); err != nil {
			return err
		}
		if approval := c.actor.Approval; approval != nil {
			shown := db.RolloutClusterApproveParams{RolloutID: row.ID, ClusterIds: approval.InStages}
			if err := tx.RolloutClusterApprove(ctx, shown); err != nil {
				return fmt.Errorf("mark the clusters of rollout %d as approved: %w", row.ID, err)
			}
		}
		detail := fmt.Sprintf("%s, to %d of %d clusters", s.Change, len(found.stages), len(found.stages)+found.uncovered.Count)
		event := s.auditEvent(audit.RolloutStart, nil, detail)
		event.Reached = slices.Collect(maps.Keys(found.stages))
		if err := c.actor.RecordEvent(ctx, tx, event); err != nil {
			return err
		}
		return s.proceed(ctx)
	})
	return err
}

// coverLocked sorts the clusters into their stages again, now that no label or set can change.
func (c *checking) coverLocked(ctx context.Context, tx *db.Queries) (_ coverage, err error) {
	locked := scope{c.Service, tx, c.published}
	var subject subject
	if c.Change.ValueSet == nil {
		subject, err = locked.releaseSubject(c.Change.TargetRelease)
	} else {
		subject, err = locked.setSubject(ctx, c.Set.After)
	}
	if err != nil {
		return coverage{}, err
	}
	return locked.coverFleet(ctx, c.actor, c.Rollout, subject)
}

// passGate counts the clusters that no stage covers only for a value set, which is theirs too once it is saved.
func (c *checking) passGate(ctx context.Context, tx *db.Queries, found coverage) error {
	gate, err := protect.NewGate(ctx, tx, c.actor)
	if err != nil {
		return err
	}
	for _, each := range found.reached {
		if _, isCovered := found.stages[each.ID]; isCovered || c.Change.ValueSet != nil {
			gate.Reaches(each.ID, each.Name, each.labels)
		}
	}
	return protect.Pass(ctx, gate, c.Checked)
}

func (c *checking) stageSet(ctx context.Context, tx *db.Queries) (valueset.Set, error) {
	name := c.Set.After.Name
	if err := changeset.CheckNotRollingOut(ctx, tx, c.actor, name); err != nil {
		return valueset.Set{}, err
	}
	newest, err := tx.ValueSetRevisionNewest(ctx, name)
	if err != nil {
		return valueset.Set{}, fmt.Errorf("read the revisions of value set %s: %w", name, err)
	} else if newest != c.Set.After.Revision-1 {
		return valueset.Set{}, refusal.Conflict.Errorf("Value set %s was saved while the rollout was being checked. "+
			"Read it again, and reapply your edit.", name)
	}
	return valueset.Stage(ctx, tx, c.Set.After)
}
