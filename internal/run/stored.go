package run

import (
	"context"
	"slices"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// foldStoredValues puts each step's stored values into its generated layer, for the shell installer and for runners
// that know of no others. Neither is started for a cluster with references.
func (s *Service) foldStoredValues(ctx context.Context, steps []plan.Step) error {
	for i, step := range steps {
		if len(step.Stored) == 0 {
			continue
		}
		chart, err := s.releases.Load(ctx, catalog.Chart{
			Name: step.Chart.Name, Version: step.Chart.Version, SHA256: step.Chart.SHA256, Recipe: step.Chart.Recipe,
		})
		if err != nil {
			return err
		}
		resolved, findings := check.Resolve(ctx, check.Values{
			Component: step.Component, Release: step.Release, Stored: step.Stored, Record: step.Record,
			Charts: []check.Layered{{Chart: chart, Layers: step.Layers}},
		})
		if resolved == nil {
			// The message is left out, since this goes into the run's history and may quote a value.
			first := findings[slices.IndexFunc(findings, check.Finding.IsError)]
			whose := step.Component.Spec().Title
			if first.Set != "" {
				whose += ", in value set " + first.Set + ","
			}
			return refusal.Invalid.Errorf("The stored values of the %s have an error at line %d, column %d [%s]. "+
				"Nothing was changed. Correct them, and get a new command.",
				whose, first.Line, first.Column, first.Code)
		}
		steps[i].Layers.Generated = chart.ForHelm(loader.MergeMaps(resolved[0].Layers.Generated, resolved[0].Written))
		steps[i].Stored, steps[i].Record = nil, nil
	}
	return nil
}
