package plan_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func editNodeChart(release *catalog.Release, edit func(*catalog.Chart)) {
	chart := release.Charts[values.Slot(values.AWS)]
	edit(&chart)
	release.Charts[values.Slot(values.AWS)] = chart
}

func TestSamplesAndRealChartsAreNotComparedByVersion(t *testing.T) {
	t.Parallel()
	const (
		uninstall = "`helm uninstall cloudpilot --namespace cloudpilot`"
		never     = "is never installed over a real chart"
	)
	sample := plan.Revision{Chart: "nodes", ChartVersion: "1.1.0", Sample: true}
	for name, c := range map[string]struct {
		live plan.Revision
		// The releases of request are samples. real is the name and the version of another, which is then the target.
		real          [2]string
		allowJump     bool
		refused, step string
	}{
		"ToAFarRealChart":   {live: sample, real: [2]string{"nodes", "3.5.0"}, refused: uninstall},
		"ToALowerRealChart": {live: sample, real: [2]string{"nodes", "0.5.0"}, refused: uninstall},
		"PastAMissingMinor": {live: sample, real: [2]string{"nodes", "1.3.0"}, refused: "would skip minor 1.2"},
		"ToTheSameVersion":  {live: sample, real: [2]string{"nodes", "1.1.0"}, refused: uninstall},
		"ToAnotherName":     {live: sample, real: [2]string{"karpenter", "1.2.5"}, refused: uninstall},
		"ByTheShellInstaller": {
			live: plan.Revision{ChartVersion: "1.1.0"}, real: [2]string{"nodes", "0.5.0"}, refused: uninstall,
		},
		"ToItsOwnNextVersion": {live: sample, real: [2]string{"nodes", "1.2.5"}, step: "Upgrade NA from 1.1.0 to 1.2.5"},
		"AllowedJump": {
			live: sample, real: [2]string{"nodes", "3.5.0"}, allowJump: true, step: "Upgrade NA from 1.1.0 to 3.5.0",
		},
		"RelabelledSample": {
			live: plan.Revision{Chart: "nodes", ChartVersion: "1.1.7", Sample: true}, step: "Upgrade NA from 1.1.7 to 1.2.0",
		},
		"OverItsRealNamesake": {
			live: plan.Revision{Chart: "nodes", ChartVersion: "1.1.0"}, allowJump: true, refused: never,
		},
		"OverAnUnknownVersion": {live: plan.Revision{ChartVersion: "1.1.7"}, refused: never},
		"OverAFailedInstall": {
			live: plan.Revision{Chart: "karpenter", ChartVersion: "1.1.0", Status: "failed"}, refused: never,
		},
		"OverKarpenter": {
			live:    plan.Revision{Chart: "karpenter", ChartVersion: "1.7.0"},
			refused: "publish-range aws oci://public.ecr.aws/karpenter karpenter --from 1.7.0 --to 1.7.0`",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			asked := request(plan.Upgrade, "1.2.0")
			for _, release := range asked.Desired.Catalog {
				release.Sample = true
			}
			if c.real[0] != "" {
				release := published(c.real[1])
				release.Version = "0.1.0"
				editNodeChart(release, func(chart *catalog.Chart) { chart.Name, chart.SHA256 = c.real[0], "real" })
				asked.Desired.Catalog = asked.Desired.Catalog.With(release)
				asked.Desired = asked.Desired.Pinned(map[component.Name]string{na: release.Version})
			}
			if c.live.Number = 1; c.live.Status == "" {
				c.live.Status = "deployed"
			}
			asked.Facts.Histories[na], asked.Options.AllowVersionJump = plan.History{c.live}, c.allowJump
			if c.refused != "" {
				requireRefused(t, asked, refusal.Conflict, c.refused)
			} else {
				require.Equal(t, c.step, actions(mustMake(t, asked)))
			}
		})
	}
}

func TestWithdrawnStepIsNamedAsTheCauseOfAGap(t *testing.T) {
	t.Parallel()
	asked := request(plan.Upgrade, "1.2.0")
	for _, release := range asked.Desired.Catalog {
		release.Withdrawn = release.Is("1.1.0") || release.Is("1.1.2")
	}
	asked.Facts.Histories[na] = history("1.0.0")
	requireRefused(t, asked, refusal.Conflict, "skip minor 1.1. Release 1.1.2, which has 1.1.2, is withdrawn.")
}

func TestWithdrawnReleaseIsAppliedOnlyByHandAndOnPurpose(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		kind plan.Kind
		// The settings lead to target, and the command names pinned. Release 1.2.1 is withdrawn.
		live, target, pinned, refused, warned string
	}{
		"OwnTarget":           {plan.Upgrade, "1.2.0", "1.2.1", "1.2.1", "", "It is applied because"},
		"OwnTargetUnattended": {plan.AutoUpgrade, "1.2.0", "1.2.1", "1.2.1", "An unattended upgrade does not apply it", ""},
		"AlreadyThere":        {plan.AutoUpgrade, "1.2.1", "1.2.1", "1.2.1", "", "has that version already"},
		"CopiedBefore":        {plan.Upgrade, "1.2.0", "1.2.0", "1.2.1", "This command is stale", ""},
		"CopiedInstall":       {plan.InstallNA, "", "1.2.0", "1.2.1", "This command is stale", ""},
		"LeftAhead":           {plan.Upgrade, "1.2.1", "1.2.0", "1.2.0", "run the rollback command", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			asked := request(c.kind, c.target)
			release, _ := asked.Desired.Catalog.Find("1.2.1")
			release.Withdrawn = true
			asked.Desired = asked.Desired.Pinned(map[component.Name]string{na: c.pinned})
			asked.Facts.Histories[na] = history(c.live)
			if c.refused != "" {
				requireRefused(t, asked, refusal.Conflict, c.refused)
			} else {
				require.Contains(t, fmt.Sprint(mustMake(t, asked).Messages), c.warned)
			}
		})
	}
}

func TestUpgradesFromBridgesMinorsThatDoNotExist(t *testing.T) {
	t.Parallel()
	from := func(kind plan.Kind, live, oldest string) plan.Request {
		asked := request(kind, "1.4.0")
		editNodeChart(asked.Desired.Catalog[0], func(chart *catalog.Chart) { chart.UpgradesFrom = oldest })
		asked.Desired = asked.Desired.Pinned(map[component.Name]string{na: "1.4.0"})
		asked.Facts.Histories[na] = history(live)
		return asked
	}
	requireRefused(t, from(plan.Upgrade, "1.2.0", ""), refusal.Conflict, "with upgradesFrom")
	require.Equal(t, "Upgrade NA from 1.1.0 to 1.2.1; Upgrade NA from 1.2.1 to 1.4.0",
		actions(mustMake(t, from(plan.Upgrade, "1.1.0", "1.2.0"))))
	require.Equal(t, "Upgrade NA from 1.2.0 to 1.4.0", actions(mustMake(t, from(plan.InstallNA, "1.2.0", "1.2.0"))))
	requireRefused(t, from(plan.InstallNA, "1.2.0", "1.2.1"), refusal.Conflict, "Use the upgrade command")
	requireRefused(t, from(plan.Upgrade, "1.2.0", "1.2.5"), refusal.Conflict, "would skip 1.2.5")
}
