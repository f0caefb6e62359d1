// Package run looks after a run's life: its start, its plan, its lock on the releases, its journal and its history.
// What a run does is decided in package plan, and carried out by the runner or the shell installer.
package run

import (
	"context"
	"fmt"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// retention is how long a run's steps are kept. The audit log keeps that it happened.
const retention = 90 * 24 * time.Hour

// Service answers runs, and lists them.
type Service struct {
	db       *postgres.DB
	releases *store.Releases
	clusters *cluster.Store
	settings *settings.Store
	metrics  metrics
}

// NewService returns the runs in a database.
func NewService(database *postgres.DB, releases *store.Releases, clusters *cluster.Store, settings *settings.Store) *Service {
	return &Service{db: database, releases: releases, clusters: clusters, settings: settings, metrics: newMetrics()}
}

// Prune deletes old runs.
func (s *Service) Prune(ctx context.Context) error {
	if _, err := s.db.RunDeleteOld(ctx, time.Now().Add(-retention)); err != nil {
		return fmt.Errorf("prune runs: %w", err)
	}
	return nil
}
