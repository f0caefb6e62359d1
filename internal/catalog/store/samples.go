package store

import (
	"context"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// sampleRepository stands where a downloaded chart has an address.
const sampleRepository = "built-in"

// PublishSamples publishes each sample release whose version is not taken.
func (s *Releases) PublishSamples(ctx context.Context) error {
	releases, err := samples.Releases()
	if err != nil {
		return err
	}
	published, err := s.Catalog(ctx)
	if err != nil {
		return err
	}
	for _, sample := range releases {
		if _, taken := published.Find(sample.Version); taken {
			continue
		}
		charts := downloads{}
		for key, chart := range sample.Charts {
			slot := values.Slot(key)
			wanted := catalog.Chart{Repository: sampleRepository, Name: chart.Name, Version: chart.Version, Profile: values.DefaultProfile}
			if charts[slot], err = unpack(ctx, slot, wanted, s.profiles[values.DefaultProfile], chart.Archive); err != nil {
				return fmt.Errorf("sample chart %s %w", chart.Name, err)
			}
		}
		if err := s.insert(ctx, auth.Console, catalog.Release{Version: sample.Version, Channel: catalog.Stable, Sample: true}, charts); err != nil {
			return fmt.Errorf("publish sample release %s: %w", sample.Version, err)
		}
	}
	return nil
}
