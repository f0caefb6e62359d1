package release

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/page"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const loadedCharts = 32

// Store keeps releases.
type Store struct {
	db       *postgres.DB
	profiles values.Profiles
	catalog  atomic.Pointer[Catalog]
	// loaded holds charts by their SHA-256.
	loaded *lru.Cache[string, *helmchart.Chart]
}

// NewStore returns the releases in a database. New ones are published with one of the profiles.
func NewStore(database *postgres.DB, profiles values.Profiles) *Store {
	loaded, _ := lru.New[string, *helmchart.Chart](loadedCharts) // It fails only for a size of zero.
	return &Store{db: database, profiles: profiles, loaded: loaded}
}

// Catalog returns every release. Releases are only ever added, so their number says whether the copy in memory is current.
func (s *Store) Catalog(ctx context.Context) (Catalog, error) {
	count, err := s.db.ReleaseCount(ctx)
	if err != nil {
		return nil, fmt.Errorf("count releases: %w", err)
	}
	return s.CatalogOf(ctx, count)
}

// CatalogOf is Catalog for a caller that has just counted the releases.
func (s *Store) CatalogOf(ctx context.Context, count int64) (Catalog, error) {
	if known := s.catalog.Load(); known != nil && int64(len(*known)) >= count {
		return *known, nil
	}
	rows, err := s.db.ReleaseList(ctx)
	if err != nil {
		return nil, fmt.Errorf("list releases: %w", err)
	}
	catalog := make(Catalog, len(rows))
	for i, row := range rows {
		if catalog[i], err = releaseOf(row); err != nil {
			return nil, fmt.Errorf("read release %s: %w", row.Version, err)
		}
	}
	slices.SortFunc(catalog, func(a, b *Release) int { return b.order.Compare(a.order) })
	s.catalog.Store(&catalog)
	return catalog, nil
}

func releaseOf(row db.Release) (*Release, error) {
	order, err := parseVersion(row.Version)
	if err != nil {
		return nil, err
	}
	release := &Release{
		Version: row.Version, Channel: Channel(row.Channel), Sample: row.Sample,
		PublishedBy: row.PublishedBy, PublishedAt: row.PublishedAt, order: order,
	}
	return release, json.Unmarshal(row.Charts, &release.Charts)
}

// Get returns one release.
func (s *Store) Get(ctx context.Context, actor auth.Actor, version string) (*Release, error) {
	if err := actor.Require(auth.Read); err != nil {
		return nil, err
	}
	catalog, err := s.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	release, ok := catalog.Find(version)
	if !ok {
		return nil, refusal.NotFound.Errorf("No release has that version.")
	}
	return release, nil
}

// List returns releases, highest version first.
func (s *Store) List(ctx context.Context, actor auth.Actor, request page.Request) (page.Page[*Release], error) {
	if err := actor.Require(auth.Read); err != nil {
		return page.Page[*Release]{}, err
	}
	after, err := page.Start(request, "")
	if err != nil {
		return page.Page[*Release]{}, err
	}
	catalog, err := s.Catalog(ctx)
	if err != nil {
		return page.Page[*Release]{}, err
	}
	last := slices.IndexFunc(catalog, func(release *Release) bool { return release.Version == after })
	if last < 0 && request.Cursor != "" {
		return page.Page[*Release]{}, page.ErrBadCursor
	}
	return page.Of(request, catalog[last+1:], func(release *Release) string { return release.Version }, func(release *Release) (*Release, error) { return release, nil })
}

// File returns a chart's archive or its CRDs, by their SHA-256.
func (s *Store) File(ctx context.Context, sha256 string) ([]byte, error) {
	content, err := s.db.ChartFileGet(ctx, sha256)
	if err != nil {
		return nil, fmt.Errorf("read chart file %s: %w", sha256, err)
	}
	return content, nil
}
