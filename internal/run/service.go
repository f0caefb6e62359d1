// Package run hands out commands, and guides and records what they do in a cluster. The installers gather facts
// and carry out steps; every decision in between is made here.
package run

import (
	"context"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/script"
)

// Service hands out commands, and answers their installers.
type Service struct {
	db        *postgres.DB
	keys      *auth.Keys
	releases  *release.Store
	clusters  *cluster.Store
	publicURL string
	metrics   metrics
	bases     postgres.SharedRead[basisKey, db.CommandBasisListRow]
}

// NewService stores this version's installers and the signing key, if they are new, so that getting a command writes nothing.
// publicURL is the address that commands call.
func NewService(ctx context.Context, database *postgres.DB, keys *auth.Keys, releases *release.Store, clusters *cluster.Store, publicURL string) (*Service, error) {
	for _, installer := range script.Installers {
		if err := database.InstallerInsert(ctx, db.InstallerInsertParams{SHA256: installer.SHA256, Content: installer.Content}); err != nil {
			return nil, fmt.Errorf("store an installer: %w", err)
		}
	}
	if err := database.SigningKeyInsertFirst(ctx, newSigningSecret()); err != nil {
		return nil, fmt.Errorf("store the signing key: %w", err)
	}
	service := &Service{db: database, keys: keys, releases: releases, clusters: clusters, publicURL: publicURL, metrics: newMetrics()}
	service.bases.Query = service.readBases
	return service, nil
}

// Installer returns an installer that this or an earlier version of the console has handed out.
func (s *Service) Installer(ctx context.Context, sha256 string) ([]byte, error) {
	content, err := s.db.InstallerGet(ctx, clean(sha256))
	if postgres.NoRow(err) {
		return nil, refusal.NotFound.Errorf("This console has no such installer. Get a new command.")
	} else if err != nil {
		return nil, fmt.Errorf("read an installer: %w", err)
	}
	return content, nil
}
