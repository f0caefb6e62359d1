package store

import (
	"context"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Load returns a chart in the form that is checked and previewed. It is the very archive that an installer downloads.
func (s *Releases) Load(ctx context.Context, chart catalog.Chart) (check.Chart, error) {
	return s.LoadThrough(ctx, s.db.Queries, chart)
}

// LoadThrough is Load for a caller that may be in a transaction, and must then take no second connection.
func (s *Releases) LoadThrough(ctx context.Context, queries *db.Queries, chart catalog.Chart) (check.Chart, error) {
	loaded, ok := s.loaded.Get(chart.SHA256)
	if !ok {
		archive, err := archiveOf(ctx, queries, chart)
		if err != nil {
			return check.Chart{}, err
		}
		if loaded, err = helmchart.Load(archive); err != nil {
			return check.Chart{}, fmt.Errorf("chart %s %s: %w", chart.Name, chart.Version, err)
		}
		s.loaded.Add(chart.SHA256, loaded)
	}
	return check.Chart{Chart: loaded, Name: chart.Name, Version: chart.Version, Recipe: chart.Recipe}, nil
}

func archiveOf(ctx context.Context, queries *db.Queries, chart catalog.Chart) ([]byte, error) {
	if chart.Unstored != nil {
		return chart.Unstored, nil
	}
	return readFile(ctx, queries, chart.SHA256)
}

// Findings says where a release's charts do not fit their slots or their profiles.
func (s *Releases) Findings(ctx context.Context, release *catalog.Release) (findings []check.Finding, err error) {
	for _, slot := range values.Slots {
		if chart, ok := release.Charts[slot]; ok {
			loaded, err := s.Load(ctx, chart)
			if err != nil {
				return nil, err
			}
			findings = append(findings, chart.Misfits(slot)...)
			findings = append(findings, check.Profile(ctx, slot, loaded)...)
		}
	}
	return findings, nil
}
