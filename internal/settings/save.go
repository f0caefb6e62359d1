package settings

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// ErrStaleRevision is the refusal of a draft whose base is not the current revision.
var ErrStaleRevision = refusal.Conflict.Errorf("The settings have changed since baseRevision. Read them again, and reapply your edit.")

// Saved is the outcome of a save.
type Saved struct {
	Revision int64
	Settings Settings
	Findings []check.Finding
}

// change is an edit of the settings, with the conditions for saving it.
type change struct {
	baseRevision *int64
	apply        func(Settings) Settings
	restoredFrom *int64
	force        bool
}

// Save merges a draft into the settings. One that changes nothing makes no revision.
func (s *Store) Save(ctx context.Context, actor auth.Actor, id uuid.UUID, draft Draft) (Saved, error) {
	return s.save(ctx, actor, id, change{baseRevision: draft.BaseRevision, apply: draft.ApplyTo, force: draft.Force})
}

func (s *Store) save(ctx context.Context, actor auth.Actor, id uuid.UUID, change change) (Saved, error) {
	seen, err := s.Open(ctx, actor, id, auth.EditValues)
	if err != nil {
		return Saved{}, err
	}
	for {
		saved, current, err := s.trySave(ctx, actor, seen, change)
		if !errors.Is(err, errCheckAgain) {
			return saved, err
		}
		seen = current
	}
}

var errCheckAgain = errors.New("another save has changed what was checked")

// trySave checks before it takes the lock, since that is the slow part. It returns the cluster that it found under the lock.
func (s *Store) trySave(ctx context.Context, actor auth.Actor, seen Stored, change change) (saved Saved, current Stored, err error) {
	if change.stale(seen) {
		return Saved{}, seen, ErrStaleRevision
	}
	checked, err := change.madeBy(actor, seen.Settings)
	if err != nil {
		return Saved{}, seen, err
	}
	result, err := s.check(ctx, seen.with(checked), preview.Save)
	if err != nil {
		return Saved{}, seen, err
	}
	if err := s.rejection(ctx, seen, checked, result.Findings, change.force); err != nil {
		return Saved{}, seen, err
	}
	saved.Findings = result.Findings
	err = s.db.Transact(ctx, func(tx *db.Queries) error {
		if current, err = s.Lock(ctx, tx, actor, seen.ID); err != nil {
			return err
		}
		if change.stale(current) {
			return ErrStaleRevision
		}
		if saved.Settings, err = change.madeBy(actor, current.Settings); err != nil {
			return err
		}
		sameLayers := current.RecordRevision == seen.RecordRevision && slices.Equal(current.Sets.IDs(), seen.Sets.IDs())
		if !sameLayers || !saved.Settings.checksLike(checked) {
			return errCheckAgain
		}
		saved.Revision, err = Checked{current, saved.Settings, change.restoredFrom, saved.Findings, change.force}.
			commit(ctx, tx, actor)
		return err
	})
	return saved, current, err
}

// checksLike reports whether two settings render the same charts with the same values.
func (s Settings) checksLike(other Settings) bool {
	s.PostRunCommand, s.AutoUpgrade, s.UpgradeOnChange = other.PostRunCommand, other.AutoUpgrade, other.UpgradeOnChange
	s.AutoApply = other.AutoApply
	return reflect.DeepEqual(s, other)
}

// madeBy returns what the change makes of some settings, unless the actor may not make it.
func (c change) madeBy(actor auth.Actor, current Settings) (Settings, error) {
	next := current.SentBy(actor, c.apply(current))
	return next, current.Permit(actor, next)
}

func (c change) stale(current Stored) bool {
	return c.baseRevision != nil && *c.baseRevision != current.Revision
}

// Equal reports whether saving other settings in the place of these would make no revision.
func (s Settings) Equal(other Settings) bool {
	// Settings are stored as JSON, so neither can fail.
	own, _ := json.Marshal(s)
	others, _ := json.Marshal(other)
	return bytes.Equal(own, others)
}

// SaveChecked stores settings that the caller has checked as the next revision of a locked cluster.
// The caller also has to pass a protect.Gate.
func (c *Stored) SaveChecked(ctx context.Context, tx *db.Queries, actor auth.Actor, checked Settings,
	restoredFrom *int64,
) (err error) {
	c.Revision, err = c.saveRevision(ctx, tx, actor, checked, restoredFrom)
	c.Settings = checked
	return err
}

// saveRevision stores settings as the next revision of a locked cluster, and returns the revision that is then current.
func (c Stored) saveRevision(ctx context.Context, tx *db.Queries, actor auth.Actor, settings Settings, restoredFrom *int64) (int64, error) {
	before, errBefore := json.Marshal(c.Settings)
	after, errAfter := json.Marshal(settings)
	changed, errDiff := changedKeys(before, after)
	if err := errors.Join(errBefore, errAfter, errDiff); err != nil {
		return 0, fmt.Errorf("encode settings: %w", err)
	}
	if len(changed) == 0 && restoredFrom == nil {
		return c.Revision, nil
	}
	if err := c.saveWithheld(ctx, tx, c.WithheldBut(valueOf(settings.TargetRelease))); err != nil {
		return 0, err
	}
	revision := c.Revision + 1
	current, errCurrent := tx.Seal(ctx, encryption.ClusterSettings.Of(c.ID), after)
	kept, errKept := tx.Seal(ctx, encryption.RevisionSettings.Of(c.ID, revision), after)
	if err := cmp.Or(errCurrent, errKept); err != nil {
		return 0, fmt.Errorf("seal the settings of cluster %s: %w", c.ID, err)
	}
	authors := c.Authors.after(actor, c.Settings, settings)
	err := tx.ClusterUpdateSettings(ctx, db.ClusterUpdateSettingsParams{
		ID: c.ID, Revision: revision, Settings: current, Guards: check.Guards(settings.PreRun(), c.Fields()),
		PreRunAuthor: authors.PreRun.Author, PreRunApprover: authors.PreRun.Approver,
		PostRunAuthor: authors.PostRun.Author, PostRunApprover: authors.PostRun.Approver,
	})
	if err != nil {
		return 0, fmt.Errorf("save the settings of cluster %s: %w", c.ID, err)
	}
	err = tx.ClusterRevisionInsert(ctx, db.ClusterRevisionInsertParams{
		ClusterID: c.ID, Revision: revision, Settings: kept, Changed: changed, RestoredFrom: restoredFrom,
		Author: actor.Name, Approver: actor.Approver(),
	})
	if err != nil {
		return 0, fmt.Errorf("store revision %d of cluster %s: %w", revision, c.ID, err)
	}
	fields := cmp.Or(strings.Join(changed, ", "), "nothing")
	event := audit.Event{ClusterID: &c.ID, Ref: audit.Ref{Kind: audit.SettingsRevision, Number: revision}}
	event.Action, event.Detail = audit.SettingsSave, fmt.Sprintf("revision %d: %s", revision, fields)
	if restoredFrom != nil {
		event.Action = audit.SettingsRestore
		event.Detail = fmt.Sprintf("revision %d, from revision %d: %s", revision, *restoredFrom, fields)
	}
	return revision, actor.RecordEvent(ctx, tx, event)
}

// changedKeys lists the keys in which two JSON objects differ.
func changedKeys(before, after []byte) ([]string, error) {
	var old, next map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(before, &old), json.Unmarshal(after, &next)); err != nil {
		return nil, err
	}
	either := maps.Clone(old)
	maps.Copy(either, next)
	changed := []string{}
	for _, key := range slices.Sorted(maps.Keys(either)) {
		if !bytes.Equal(old[key], next[key]) {
			changed = append(changed, key)
		}
	}
	return changed, nil
}
