package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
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

// RejectedError is the refusal of settings that have a finding of severity error.
type RejectedError struct{ Findings []check.Finding }

func (e *RejectedError) Error() string {
	first := e.Findings[slices.IndexFunc(e.Findings, check.Finding.IsError)]
	if first.Line == 0 {
		return first.Message
	}
	return fmt.Sprintf("At line %d, column %d: %s", first.Line, first.Column, first.Message)
}

// Unwrap makes the error a refusal of kind Invalid.
func (e *RejectedError) Unwrap() error { return refusal.Invalid.Errorf("%s", e.Error()) }

// change is a way from the current settings to new ones.
type change struct {
	baseRevision *int64
	apply        func(Settings) Settings
	restoredFrom *int64
}

// SaveSettings merges a draft into the settings. One that changes nothing makes no revision.
func (s *Store) SaveSettings(ctx context.Context, actor auth.Actor, id uuid.UUID, draft Draft) (Saved, error) {
	return s.save(ctx, actor, id, change{baseRevision: draft.BaseRevision, apply: draft.applyTo})
}

func (s *Store) save(ctx context.Context, actor auth.Actor, id uuid.UUID, change change) (Saved, error) {
	seen, err := s.Open(ctx, actor, id, auth.Operate)
	if err != nil {
		return Saved{}, err
	}
	if change.stale(seen) {
		return Saved{}, ErrStaleRevision
	}
	// Checking is the slow part, so it happens before the lock.
	findings, err := s.check(ctx, change.apply(seen.Settings))
	if err != nil {
		return Saved{}, err
	}
	if slices.ContainsFunc(findings, check.Finding.IsError) {
		return Saved{}, &RejectedError{Findings: findings}
	}
	saved := Saved{Findings: findings}
	err = s.db.Transact(ctx, func(tx *db.Queries) error {
		current, err := Lock(ctx, tx, id)
		if err != nil {
			return err
		}
		if change.stale(current) {
			return ErrStaleRevision
		}
		saved.Settings = change.apply(current.Settings)
		saved.Revision, err = current.advance(ctx, tx, actor, saved.Settings, change.restoredFrom)
		return err
	})
	return saved, err
}

func (c change) stale(current Cluster) bool {
	return c.baseRevision != nil && *c.baseRevision != current.Revision
}

func (s *Store) check(ctx context.Context, settings Settings) ([]check.Finding, error) {
	catalog, err := s.releases.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	if err := settings.validate(catalog); err != nil {
		return nil, err
	}
	return slices.Concat(
		check.Shell(check.PreRun, valueOf(settings.PreRunCommand)),
		check.Shell(check.PostRun, valueOf(settings.PostRunCommand)),
	), nil
}

// advance stores settings as the next revision of a locked cluster, and returns the revision that is then current.
func (c Cluster) advance(ctx context.Context, tx *db.Queries, actor auth.Actor, settings Settings, restoredFrom *int64) (int64, error) {
	before, errBefore := json.Marshal(c.Settings)
	after, errAfter := json.Marshal(settings)
	changed, errDiff := changedKeys(before, after)
	if err := errors.Join(errBefore, errAfter, errDiff); err != nil {
		return 0, fmt.Errorf("encode settings: %w", err)
	}
	if len(changed) == 0 && restoredFrom == nil {
		return c.Revision, nil
	}
	revision := c.Revision + 1
	if err := tx.ClusterUpdateSettings(ctx, db.ClusterUpdateSettingsParams{ID: c.ID, Revision: revision, Settings: after}); err != nil {
		return 0, fmt.Errorf("save the settings of cluster %s: %w", c.ID, err)
	}
	err := tx.ClusterRevisionInsert(ctx, db.ClusterRevisionInsertParams{
		ClusterID: c.ID, Revision: revision, Settings: after, Changed: changed, RestoredFrom: restoredFrom, Author: actor.Name,
	})
	if err != nil {
		return 0, fmt.Errorf("store revision %d of cluster %s: %w", revision, c.ID, err)
	}
	if restoredFrom != nil {
		return revision, actor.Record(ctx, tx, audit.SettingsRestore, &c.ID, fmt.Sprintf("revision %d, from revision %d", revision, *restoredFrom))
	}
	return revision, actor.Record(ctx, tx, audit.SettingsSave, &c.ID, fmt.Sprintf("revision %d: %s", revision, strings.Join(changed, ", ")))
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
