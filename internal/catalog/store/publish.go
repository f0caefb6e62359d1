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
	"time"

	"github.com/Masterminds/semver/v3"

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

var errBadChannel = refusal.Invalid.Errorf("channel must be stable or development.")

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
	// UpgradesFrom, if set, is the oldest version that may go straight to this one.
	UpgradesFrom string
}

func (s Source) chart() catalog.Chart {
	return catalog.Chart{
		Repository: repository.Redact(s.Repository), Name: s.Name, Version: s.Version,
		Profile: cmp.Or(s.Profile, values.DefaultProfile), UpgradesFrom: catalog.BareVersion(s.UpgradesFrom),
	}
}

// Try does all that Publish does, and stores nothing. It returns the release as it would be, or as it stands if
// the same draft is already published.
func (s *Releases) Try(ctx context.Context, actor auth.Actor, draft Draft) (*catalog.Release, error) {
	return s.findOrMake(ctx, actor, draft, func(release *catalog.Release, charts downloads) (*catalog.Release, error) {
		release.PublishedBy, release.PublishedAt = actor.Name, time.Now()
		release.Charts = map[values.Slot]catalog.Chart{}
		for slot, chart := range charts {
			chart.Unstored = chart.files[chart.SHA256]
			release.Charts[slot] = chart.Chart
		}
		return release, nil
	})
}

// Publish downloads a release's charts and stores them. Publishing the same draft again downloads nothing,
// and returns the release as it stands, even if it has been promoted or withdrawn since.
func (s *Releases) Publish(ctx context.Context, actor auth.Actor, draft Draft) (*catalog.Release, error) {
	return s.findOrMake(ctx, actor, draft, func(release *catalog.Release, charts downloads) (*catalog.Release, error) {
		if err := s.insert(ctx, actor, *release, charts); err != nil {
			return nil, err
		}
		// Another request may have won, with other content.
		return s.Get(ctx, actor, release.Version)
	})
}

// downloads are the charts of one release.
type downloads map[values.Slot]unpacked

// completion makes a release of its downloaded charts.
type completion func(*catalog.Release, downloads) (*catalog.Release, error)

func (s *Releases) findOrMake(
	ctx context.Context, actor auth.Actor, draft Draft, complete completion,
) (*catalog.Release, error) {
	if err := actor.Require(auth.Administer); err != nil {
		return nil, err
	}
	draft.Channel = cmp.Or(draft.Channel, catalog.Stable)
	if err := draft.validate(); err != nil {
		return nil, err
	}
	release, err := s.Get(ctx, actor, draft.Version)
	if refusal.NotFound.Is(err) {
		var charts downloads
		if charts, err = s.download(ctx, draft); err == nil {
			release, err = complete(&catalog.Release{Version: draft.Version, Channel: draft.Channel}, charts)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := draft.checkDescribes(release); err != nil {
		return nil, err
	}
	return release, nil
}

func (d Draft) validate() error {
	if version, err := catalog.ParseVersion(d.Version); err != nil || version.Metadata() != "" || len(d.Version) > maxVersionLength {
		return refusal.Invalid.Errorf("A release's version must be like 1.20.0 or v1.21.0-rc.1, with no + part.")
	}
	if !d.Channel.Valid() {
		return errBadChannel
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
		if err := source.validateUpgradesFrom(slot); err != nil {
			return err
		}
	}
	return nil
}

func (s Source) validateUpgradesFrom(slot values.Slot) error {
	if s.UpgradesFrom == "" {
		return nil
	}
	oldest, err := catalog.ParseVersion(s.UpgradesFrom)
	if err != nil || len(s.UpgradesFrom) > maxVersionLength {
		return refusal.Invalid.Errorf("charts.%s: upgradesFrom must be a whole version, such as 1.7.0.", slot)
	}
	// The download says what is wrong with the chart's own version.
	if own, err := semver.NewVersion(s.Version); err == nil && !oldest.LessThan(own) {
		return refusal.Invalid.Errorf("charts.%s: upgradesFrom must be older than the chart's version, %s.", slot, own)
	}
	return nil
}

// checkDescribes refuses a draft that differs from the release of its version.
func (d Draft) checkDescribes(release *catalog.Release) error {
	sameCharts := maps.EqualFunc(d.Charts, release.Charts, func(source Source, published catalog.Chart) bool {
		wanted := source.chart()
		return wanted.SameSource(published) && wanted.UpgradesFrom == published.UpgradesFrom
	})
	switch {
	case release.Sample:
		return refusal.Conflict.Errorf("Release %s is a sample, and a release never changes. Publish this under "+
			"another version: even a lower one outranks the samples.", release.Version)
	case !sameCharts:
		return refusal.Conflict.Errorf("Release %s is already published with other content, and a release never "+
			"changes. Publish this under a new version.", release.Version)
	case d.Channel != release.Channel && d.Channel != release.FirstChannel:
		return refusal.Conflict.Errorf("Release %s is already published in the %s channel. To move it, promote it.",
			release.Version, release.Channel)
	}
	return nil
}

func (s *Releases) download(ctx context.Context, draft Draft) (downloads, error) {
	charts := downloads{}
	for _, slot := range slices.Sorted(maps.Keys(draft.Charts)) {
		wanted := draft.Charts[slot].chart()
		profile, ok := s.profiles[wanted.Profile]
		if !ok {
			return nil, refusal.Invalid.Errorf("charts.%s: there is no profile %q. The profiles are %s.",
				slot, wanted.Profile, strings.Join(s.profiles.Names(), ", "))
		}
		archive, err := repository.Fetch(ctx, draft.Charts[slot].Source)
		// A download that was stopped for the database's sake is no fault of the repository.
		if refusal.Invalid.Is(err) && !errors.Is(context.Cause(ctx), postgres.ErrSilent) {
			return nil, refusal.Invalid.Errorf("charts.%s: %v", slot, err)
		} else if err != nil {
			return nil, fmt.Errorf("download the %s chart: %w", slot, cmp.Or(context.Cause(ctx), err))
		}
		if charts[slot], err = unpack(ctx, slot, wanted, profile, archive); err != nil {
			return nil, refusal.Invalid.Errorf("charts.%s: The chart %s %s %v.", slot, wanted.Name, wanted.Version, err)
		}
	}
	return charts, nil
}

// insert stores a release with its files, unless its version is taken.
func (s *Releases) insert(ctx context.Context, actor auth.Actor, release catalog.Release, charts downloads) error {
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
