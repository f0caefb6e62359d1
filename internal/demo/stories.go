package demo

import (
	"github.com/oapi-codegen/nullable"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

func healthy(c *sampleCluster) error { return c.install() }

func withPreRun(c *sampleCluster) error {
	if err := c.save(settings.Draft{NAValues: nullable.NewNullableWithValue(sampleValues)}); err != nil {
		return err
	}
	if err := c.save(settings.Draft{PreRunCommand: nullable.NewNullableWithValue(samplePreRun)}); err != nil {
		return err
	}
	return c.install()
}

func pending(c *sampleCluster) error {
	if err := c.install(); err != nil {
		return err
	}
	return c.save(settings.Draft{NAValues: nullable.NewNullableWithValue(sampleValues)})
}

func behind(c *sampleCluster) error {
	if err := c.save(settings.Draft{TargetRelease: nullable.NewNullableWithValue(olderRelease)}); err != nil {
		return err
	}
	if err := c.install(); err != nil {
		return err
	}
	return c.save(settings.Draft{TargetRelease: nullable.NewNullNullable[string]()})
}

func failedUpgrade(c *sampleCluster) error {
	if err := behind(c); err != nil {
		return err
	}
	return c.run(plan.Upgrade, "A sample failure: no node has room for the controller's pods. Nothing was changed.")
}

func drifted(c *sampleCluster) error {
	return c.installThenSee(func(seen *plan.Observation) {
		seen.Drift = []plan.Drift{{Object: "Deployment/azure-optimizer", Path: ".spec.replicas"}}
	})
}

func unhealthy(c *sampleCluster) error {
	return c.installThenSee(func(seen *plan.Observation) {
		seen.Unready = []string{"Deployment gcp-optimizer (0 of 2 pods ready)"}
	})
}

// installThenSee has a status run find that something has happened to the Node Autoscaler since its install.
func (c *sampleCluster) installThenSee(change func(*plan.Observation)) error {
	if err := c.install(); err != nil {
		return err
	}
	seen := c.facts.Seen[component.NA]
	change(&seen)
	c.facts.Seen[component.NA] = seen
	return c.run(plan.Status, "")
}
