package run

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
)

// Basis is all that a cluster's commands are made from.
type Basis struct {
	cluster cluster.Cluster
	catalog release.Catalog
	key     db.SigningKey
}

// AuthenticateFor authenticates a request for one of a cluster's commands, and gets the Basis in the same read.
// Nothing is cached, so a revoked key and a new save count at once on every replica. The Basis is nil if there is no such cluster.
func (s *Service) AuthenticateFor(ctx context.Context, attempt auth.Attempt, clusterID uuid.UUID) (auth.Actor, *Basis, error) {
	row, err := s.bases.Get(ctx, basisKey{attempt.Hash(), clusterID})
	if postgres.NoRow(err) {
		actor, err := s.keys.Authenticate(ctx, attempt)
		return actor, nil, err
	} else if err != nil {
		return auth.Actor{}, nil, fmt.Errorf("read for a command: %w", err)
	}
	actor, err := s.keys.Admit(attempt, db.ApiKey{
		ID: row.KeyID, Name: row.KeyName, Role: row.Role, ClusterID: row.KeyClusterID, ExpiresAt: row.ExpiresAt, FromEnvironment: row.FromEnvironment,
	})
	if err != nil {
		return auth.Actor{}, nil, err
	}
	basis := &Basis{key: db.SigningKey{ID: row.SigningID, Secret: row.SigningSecret}}
	if basis.cluster, err = cluster.ForCommand(clusterID, row); err != nil {
		return auth.Actor{}, nil, err
	}
	basis.catalog, err = s.releases.CatalogOf(ctx, row.Releases)
	return actor, basis, err
}

type basisKey struct {
	keyHash []byte
	cluster uuid.UUID
}

func (s *Service) readBases(ctx context.Context, keys []basisKey) ([]*db.CommandBasisListRow, error) {
	asked := db.CommandBasisListParams{KeyHashes: make([][]byte, len(keys)), ClusterIds: make([]uuid.UUID, len(keys))}
	for i, key := range keys {
		asked.KeyHashes[i], asked.ClusterIds[i] = key.keyHash, key.cluster
	}
	rows, err := s.db.CommandBasisList(ctx, asked)
	inOrder := make([]*db.CommandBasisListRow, len(keys))
	for i := range rows {
		inOrder[rows[i].Position-1] = &rows[i]
	}
	return inOrder, err
}

func (s *Service) basisOf(ctx context.Context, target cluster.Cluster) (*Basis, error) {
	catalog, err := s.releases.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	key, err := s.newestSigningKey(ctx)
	return &Basis{cluster: target, catalog: catalog, key: key}, err
}
