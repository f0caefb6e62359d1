package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const maxVersionLength = 100

// Draft is a release to publish.
type Draft struct {
	Version string
	// Channel is Stable if it is empty.
	Channel catalog.Channel
	Charts  map[values.Slot]Source
}

// Source says where a chart comes from. Its credentials serve for one download, and are not stored.
type Source struct {
	repository.Source
	// Profile is values.DefaultProfile if it is empty.
	Profile string
}

func (s Source) chart() catalog.Chart {
	return catalog.Chart{Repository: repository.Redact(s.Repository), Name: s.Name, Version: s.Version, Profile: cmp.Or(s.Profile, values.DefaultProfile)}
}

// Publish downloads a release's charts and stores them. Publishing the same draft again downloads nothing,
// and returns the release as it stands.
func (s *Releases) Publish(ctx context.Context, actor auth.Actor, draft Draft) (*catalog.Release, error) {
	if err := actor.Require(auth.Administer); err != nil {
		return nil, err
	}
	draft.Channel = cmp.Or(draft.Channel, catalog.Stable)
	if err := draft.validate(); err != nil {
		return nil, err
	}
	release, err := s.Get(ctx, actor, draft.Version)
	if refusal.NotFound.Is(err) {
		if err := s.download(ctx, actor, draft); err != nil {
			return nil, err
		}
		// Another request may have won, with other content.
		release, err = s.Get(ctx, actor, draft.Version)
	}
	if err != nil {
		return nil, err
	}
	if !draft.describes(release) {
		return nil, refusal.Conflict.Errorf("Release %s is already published with other content, and a release never changes. Publish this under a new version.", release.Version)
	}
	return release, nil
}

func (d Draft) validate() error {
	if version, err := catalog.ParseVersion(d.Version); err != nil || version.Metadata() != "" || len(d.Version) > maxVersionLength {
		return refusal.Invalid.Errorf("A release's version must be like 1.20.0 or v1.21.0-rc.1, with no + part.")
	}
	if !d.Channel.Valid() {
		return refusal.Invalid.Errorf("channel must be stable or development.")
	}
	if len(d.Charts) == 0 {
		return refusal.Invalid.Errorf("charts needs at least one of the keys %v.", values.Slots)
	}
	for slot, source := range d.Charts {
		if !slices.Contains(values.Slots, slot) {
			return refusal.Malformed.Errorf("charts has the unknown key %q. Its keys are %v.", slot, values.Slots)
		}
		if source.Repository == "" || source.Name == "" || source.Version == "" {
			return refusal.Invalid.Errorf("charts.%s needs a repository, a name and a version.", slot)
		}
	}
	return nil
}

func (d Draft) describes(release *catalog.Release) bool {
	return d.Channel == release.Channel && maps.EqualFunc(d.Charts, release.Charts, func(source Source, published catalog.Chart) bool {
		wanted := source.chart()
		return wanted.Repository == published.Repository && wanted.Name == published.Name &&
			catalog.BareVersion(wanted.Version) == catalog.BareVersion(published.Version) && wanted.Profile == published.Profile
	})
}

func (s *Releases) download(ctx context.Context, actor auth.Actor, draft Draft) error {
	charts := map[values.Slot]unpacked{}
	for _, slot := range slices.Sorted(maps.Keys(draft.Charts)) {
		wanted := draft.Charts[slot].chart()
		profile, ok := s.profiles[wanted.Profile]
		if !ok {
			return refusal.Invalid.Errorf("charts.%s: there is no profile %q. The profiles are %s.", slot, wanted.Profile, strings.Join(s.profiles.Names(), ", "))
		}
		archive, err := repository.Fetch(ctx, draft.Charts[slot].Source)
		// A download that was stopped for the database's sake is no fault of the repository.
		if refusal.Invalid.Is(err) && !errors.Is(context.Cause(ctx), postgres.ErrSilent) {
			return refusal.Invalid.Errorf("charts.%s: %v", slot, err)
		} else if err != nil {
			return fmt.Errorf("download the %s chart: %w", slot, cmp.Or(context.Cause(ctx), err))
		}
		if charts[slot], err = unpack(ctx, slot, wanted, profile, archive); err != nil {
			return refusal.Invalid.Errorf("charts.%s: The chart %s %s %v.", slot, wanted.Name, wanted.Version, err)
		}
	}
	return s.insert(ctx, actor, catalog.Release{Version: draft.Version, Channel: draft.Channel}, charts)
}

// insert stores a release with its files, unless its version is taken.
func (s *Releases) insert(ctx context.Context, actor auth.Actor, release catalog.Release, charts map[values.Slot]unpacked) error {
	stored, files := map[values.Slot]catalog.Chart{}, map[string][]byte{}
	for slot, chart := range charts {
		stored[slot] = chart.Chart
		maps.Copy(files, chart.files)
	}
	encoded, err := json.Marshal(stored)
	if err != nil {
		return fmt.Errorf("encode release %s: %w", release.Version, err)
	}
	return s.db.Transact(ctx, func(tx *db.Queries) error {
		inserted, err := tx.ReleaseInsert(ctx, db.ReleaseInsertParams{
			Semver: catalog.BareVersion(release.Version), Version: release.Version, Channel: string(release.Channel),
			Sample: release.Sample, Charts: encoded, PublishedBy: actor.Name,
		})
		if err != nil || inserted == 0 {
			return err
		}
		// One order for every writer, so that two releases that share files cannot deadlock.
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if err := tx.ChartFileInsert(ctx, db.ChartFileInsertParams{SHA256: name, Content: files[name]}); err != nil {
				return fmt.Errorf("store a file of release %s: %w", release.Version, err)
			}
		}
		return actor.Record(ctx, tx, audit.ReleasePublish, nil, fmt.Sprintf("%s (%s)", release.Version, release.Channel))
	})
}
