// Package command hands out commands, and checks the tokens that they carry.
package command

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/download"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// How long a command may wait to be started.
const (
	DefaultTTL = 2 * time.Hour
	MaxTTL     = 168 * time.Hour
	// unboundTTL is for the commands that name no cluster, whose tokens reach further.
	unboundTTL = 15 * time.Minute
)

// Service hands out commands.
type Service struct {
	// AgentImage, if set, is the console's own image.
	AgentImage string

	db        *postgres.DB
	clusters  *postgres.SharedRead[uuid.UUID, db.ClusterListForCommandsRow]
	keys      *auth.Keys
	releases  *store.Releases
	settings  *settings.Store
	downloads *download.Store
	publicURL string
}

// NewService stores the signing key if there is none, so that getting a command writes nothing.
// publicURL is the address that commands call.
func NewService(ctx context.Context, database *postgres.DB, keys *auth.Keys, releases *store.Releases,
	stored *settings.Store, downloads *download.Store, publicURL string,
) (*Service, error) {
	if err := storeFirstSigningKey(ctx, database); err != nil {
		return nil, fmt.Errorf("store the signing key: %w", err)
	}
	clusters := &postgres.SharedRead[uuid.UUID, db.ClusterListForCommandsRow]{
		Query: database.ClusterListForCommands,
		KeyOf: func(row db.ClusterListForCommandsRow) uuid.UUID { return row.Cluster.ID },
	}
	return &Service{
		db: database, clusters: clusters, keys: keys, releases: releases, settings: stored,
		downloads: downloads, publicURL: publicURL,
	}, nil
}

// Prune deletes the signing keys and the runners that no command can need any more.
func (s *Service) Prune(ctx context.Context) error {
	if _, err := s.db.SigningKeyDeleteReplaced(ctx, time.Now().Add(-MaxTTL)); err != nil {
		return fmt.Errorf("prune signing keys: %w", err)
	}
	return s.downloads.Prune(ctx, MaxTTL)
}
