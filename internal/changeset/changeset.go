// Package changeset changes value sets, labels and many clusters at once. It checks every cluster that a change
// reaches, and then stores all of the change or none.
package changeset

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// Service applies changes.
type Service struct {
	// OnPlaced, if set, is told of the clusters that a change adds or relabels.
	OnPlaced cluster.PlacedHook

	db       *postgres.DB
	releases *store.Releases
	sets     *valueset.Store
	settings *settings.Store
	checker  *preview.Checker
	// workers holds one item for each cluster that is being checked, by any request.
	workers chan struct{}
}

// New returns the service for a database.
func New(database *postgres.DB, releases *store.Releases, sets *valueset.Store, stored *settings.Store,
	checker *preview.Checker,
) *Service {
	return &Service{
		db: database, releases: releases, sets: sets, settings: stored, checker: checker,
		workers: make(chan struct{}, workerCount()),
	}
}

// Options say how a change is made.
type Options struct {
	// Force stores it in spite of errors about values. DryRun checks it, and stores nothing.
	Force, DryRun bool
	// Progress, if set, is called as clusters are checked, by one goroutine at a time. It must not block.
	Progress func(checked, total int)
	// Sample, if set, is how many clusters a dry run of sets looks at. It has no effect on any other change.
	Sample int
}

// Request is a change. It names each set and each cluster once at most.
type Request struct {
	Sets     []SetEdit
	Clusters []ClusterEdit
	Options
	// asNew names a set that is checked as if it had not existed. It is only for a dry run.
	asNew string
}

// SetEdit replaces or deletes a value set.
type SetEdit struct {
	Name string
	// Content is nil to delete it.
	Content *valueset.Content
	// BaseRevision, if set, must be the current revision. It is 0 for a set that does not exist.
	BaseRevision *int64
	// RestoredFrom is the revision that the content comes from. A restore makes a revision even if nothing differs.
	RestoredFrom *int64
	// EvenIfEqual does too. A rollout's check needs that, since it may be for clusters that an earlier one left behind.
	EvenIfEqual bool
}

// ClusterEdit adds, changes or deletes a cluster.
type ClusterEdit struct {
	ID uuid.UUID
	// Record, if set, is added unless the cluster exists. One that exists has to agree with it, or with Replace is
	// made equal to it.
	Record  *cluster.Record
	Replace bool
	Patch   cluster.Patch
	// Settings, if set, returns the new settings, with any findings that a check of values would not make.
	// It is called more than once, and must not change what it is given.
	Settings func(settings.Stored, catalog.Catalog) (settings.Settings, []check.Finding, error)
	// BaseRevision, if set, must be the current revision of the settings.
	BaseRevision *int64
	// RestoredFrom is the revision that the settings come from. A restore makes a revision even if nothing differs.
	RestoredFrom   *int64
	Delete, Unbind bool
	// Expect, if set, may refuse the cluster as it is found, given the value sets that the edit would leave it.
	Expect func(found settings.Stored, sets valueset.Sets) error
}

// Outcome is what a change did, or would do.
type Outcome struct {
	// Sets and Clusters have an item for each edit, in the order of the request.
	Sets     []SetResult
	Clusters []ClusterResult
	// Affected counts the clusters that the changed sets match, before or after, and those that an edit changes.
	// Changed counts those that get other values from sets or labels.
	Affected, Changed int
	// Sampled is how many clusters the report and Changed are about, if Options.Sample left some out.
	Sampled int
	preview.Report
}

// SetResult is a set before and after an edit. Before is zero if it did not exist.
type SetResult struct{ Before, After valueset.Set }

// Changed reports whether the edit makes a revision.
func (r SetResult) Changed() bool { return r.Before.Revision != r.After.Revision }

// ClusterResult is a cluster before and after an edit. One that is added has, before, its record and nothing else.
type ClusterResult struct {
	Before, After           settings.Stored
	Added, Deleted, Unbound bool
	// RecordChanged and SettingsChanged say which of the two get a revision.
	RecordChanged, SettingsChanged bool
	RestoredFrom                   *int64
}

// Changed reports whether the edit stores anything.
func (r ClusterResult) Changed() bool {
	return r.Added || r.Deleted || r.Unbound || r.RecordChanged || r.SettingsChanged
}

// Apply checks a change, and stores it unless a finding or a conflict stops it. What is equal makes no revision.
//
// The check holds no lock, so other saves get through meanwhile. The clusters that they changed are checked again.
func (s *Service) Apply(ctx context.Context, actor auth.Actor, request Request) (Outcome, error) {
	if err := request.authorize(actor); err != nil {
		return Outcome{}, err
	}
	c := &change{Service: s, actor: actor, request: request, checked: map[uuid.UUID]uint64{}}
	for {
		outcome, err := c.check(ctx)
		if err != nil || request.DryRun || !outcome.storesAnything() {
			return outcome, err
		}
		if outcome, err = c.commit(ctx); !errors.Is(err, errCheckAgain) {
			return outcome, err
		}
	}
}

func (o Outcome) storesAnything() bool {
	for _, set := range o.Sets {
		if set.Changed() {
			return true
		}
	}
	return o.Affected > 0
}
