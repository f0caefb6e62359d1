// Package store publishes releases, and keeps them and their chart archives in the database.
package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const loadedCharts = 32

var errNoRelease = refusal.NotFound.Errorf("No release has that version.")

// Releases keeps the published releases and their chart archives.
type Releases struct {
	db        *postgres.DB
	profiles  values.Profiles
	published atomic.Pointer[snapshot]
	// loaded holds charts by their SHA-256.
	loaded *lru.Cache[string, *helmchart.Chart]
}

// snapshot is the catalog at one revision: the sum of its releases' revisions, which rises with every change.
type snapshot struct {
	revision int64
	releases catalog.Catalog
}

// New returns the releases in a database. New ones are published with one of the profiles.
func New(database *postgres.DB, profiles values.Profiles) *Releases {
	loaded, _ := lru.New[string, *helmchart.Chart](loadedCharts) // It fails only for a size of zero.
	return &Releases{db: database, profiles: profiles, loaded: loaded}
}

// Catalog returns every release, as it stands on all replicas.
func (s *Releases) Catalog(ctx context.Context) (catalog.Catalog, error) {
	return s.CatalogThrough(ctx, s.db.Queries)
}

// CatalogThrough is Catalog for a transaction that changes no release.
func (s *Releases) CatalogThrough(ctx context.Context, queries *db.Queries) (catalog.Catalog, error) {
	revision, err := queries.ReleaseRevisionSum(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the catalog's revision: %w", err)
	}
	return s.catalogOf(ctx, queries, revision)
}

// CatalogOf is Catalog for a caller that has just read the catalog's revision.
func (s *Releases) CatalogOf(ctx context.Context, revision int64) (catalog.Catalog, error) {
	return s.catalogOf(ctx, s.db.Queries, revision)
}

func (s *Releases) catalogOf(ctx context.Context, queries *db.Queries, revision int64) (catalog.Catalog, error) {
	if known := s.published.Load(); known != nil && known.revision >= revision {
		return known.releases, nil
	}
	rows, err := queries.ReleaseList(ctx)
	if err != nil {
		return nil, fmt.Errorf("list releases: %w", err)
	}
	var read snapshot
	releases := make([]*catalog.Release, len(rows))
	for i, row := range rows {
		if releases[i], err = releaseOf(row); err != nil {
			return nil, fmt.Errorf("read release %s: %w", row.Version, err)
		}
		s.updateOptions(releases[i])
		read.revision += row.Revision
	}
	read.releases = catalog.New(releases...)
	s.published.Store(&read)
	return read.releases, nil
}

// updateOptions gives a release's charts what their profiles know now.
// That changes findings, and nothing that is installed.
func (s *Releases) updateOptions(release *catalog.Release) {
	for slot, chart := range release.Charts {
		if profile, ok := s.profiles[chart.Profile]; ok {
			chart.Recipe.Options = profile.OptionsOf(slot)
			release.Charts[slot] = chart
		}
	}
}

func releaseOf(row db.Release) (*catalog.Release, error) {
	if _, err := catalog.ParseVersion(row.Version); err != nil {
		return nil, err
	}
	release := &catalog.Release{
		Version: row.Version, Channel: catalog.Channel(row.Channel), Sample: row.Sample,
		PublishedBy: row.PublishedBy, PublishedAt: row.PublishedAt, Withdrawn: row.Withdrawn,
	}
	release.FirstChannel = release.Channel
	if row.FirstChannel != nil {
		release.FirstChannel = catalog.Channel(*row.FirstChannel)
	}
	return release, json.Unmarshal(row.Charts, &release.Charts)
}

// Get returns one release.
func (s *Releases) Get(ctx context.Context, actor auth.Actor, version string) (*catalog.Release, error) {
	if err := actor.Require(auth.Read); err != nil {
		return nil, err
	}
	published, err := s.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	release, ok := published.Find(version)
	if !ok {
		return nil, errNoRelease
	}
	return release, nil
}

// List returns releases in the order of their rank.
func (s *Releases) List(ctx context.Context, actor auth.Actor, request paging.Request) (paging.Page[*catalog.Release], error) {
	if err := actor.Require(auth.Read); err != nil {
		return paging.Page[*catalog.Release]{}, err
	}
	after, err := paging.Start(request, "")
	if err != nil {
		return paging.Page[*catalog.Release]{}, err
	}
	published, err := s.Catalog(ctx)
	if err != nil {
		return paging.Page[*catalog.Release]{}, err
	}
	last := slices.IndexFunc(published, func(release *catalog.Release) bool { return release.Version == after })
	if last < 0 && request.Cursor != "" {
		return paging.Page[*catalog.Release]{}, paging.ErrBadCursor
	}
	return paging.Of(request, published[last+1:], func(release *catalog.Release) string { return release.Version }, func(release *catalog.Release) (*catalog.Release, error) { return release, nil })
}

// File returns a chart's archive or its CRDs, by their SHA-256.
func (s *Releases) File(ctx context.Context, sha256 string) ([]byte, error) {
	return readFile(ctx, s.db.Queries, sha256)
}

func readFile(ctx context.Context, queries *db.Queries, sha256 string) ([]byte, error) {
	content, err := queries.ChartFileGet(ctx, sha256)
	if err != nil {
		return nil, fmt.Errorf("read chart file %s: %w", sha256, err)
	}
	return content, nil
}
