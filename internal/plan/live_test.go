package plan_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestControllerIsKnownByItsWorkload(t *testing.T) {
	t.Parallel()
	container := func(fields string) string { return "spec: {template: {spec: {containers: [{" + fields + "}]}}}" }
	for deployment, want := range map[string]bool{
		"metadata: {labels: {app.kubernetes.io/name: karpenter}}":           true,
		"metadata: {labels: {app.kubernetes.io/name: nodes}}":               true,
		"metadata: {labels: {helm.sh/chart: karpenter-1.8.0}}":              true,
		"metadata: {labels: {helm.sh/chart: karpenter-exporter-1.8.0}}":     false,
		container("image: 'mirror.example.com/karpenter/controller:1.8.0'"): true,
		container("image: other, env: [{name: KARPENTER_SERVICE}]"):         true,
		container("image: example.com/karpenter-exporter"):                  false,
		"metadata: {name: karpenter}":                                       false,
	} {
		var parsed appsv1.Deployment
		require.NoError(t, yaml.UnmarshalStrict([]byte("{"+deployment+"}"), &parsed))
		_, runsIt := plan.ControllerOf(&parsed, na, []string{"nodes"})
		require.Equal(t, want, runsIt, deployment)
	}
}

func TestUninstallCountsOnlyItsOwnNodeClaims(t *testing.T) {
	t.Parallel()
	const shared, ours, autoMode = "karpenter.sh", "karpenter.k8s.aws", "eks.amazonaws.com"
	for name, c := range map[string]struct {
		live   string
		claim  *plan.ClaimGroups
		counts bool
	}{
		"Ours":                 {"1.2.0", &plan.ClaimGroups{Own: shared, Class: ours}, true},
		"NamesNoClass":         {"1.2.0", &plan.ClaimGroups{Own: shared}, true},
		"AutoModes":            {"1.2.0", &plan.ClaimGroups{Own: shared, Class: autoMode}, false},
		"OfAnotherCRD":         {"1.2.0", &plan.ClaimGroups{Own: "example.com"}, false},
		"NotInstalled":         {"", &plan.ClaimGroups{Own: shared, Class: ours}, false},
		"UnpublishedChart":     {"0.9.0", &plan.ClaimGroups{Own: shared, Class: ours}, true},
		"UnpublishedAutoModes": {"0.9.0", &plan.ClaimGroups{Own: shared, Class: autoMode}, false},
		"ShellInstaller":       {"1.2.0", nil, true},
	} {
		asked := request(plan.Uninstall, "1.2.0")
		release, _ := asked.Desired.Catalog.Find("1.2.0")
		release.Charts[values.Slot(values.AWS)] = catalog.Chart{Version: "1.2.0", CRDs: []catalog.CRD{{Group: shared}, {Group: ours}}}
		asked.Facts.Histories[na], asked.Facts.Histories[wa], asked.Facts.NodeClaims = history(c.live), history("1.2.0"), []string{"spot"}
		if c.claim != nil {
			asked.Facts.ClaimGroups = map[string]plan.ClaimGroups{"spot": *c.claim}
		}
		_, err := plan.Make(asked)
		require.Equal(t, c.counts, err != nil, name)
	}
}

func TestCRDPolicyFollowsWhatTheReleaseHasHad(t *testing.T) {
	t.Parallel()
	for live, want := range map[string]plan.CRDPolicy{
		"":                        plan.MatchCRDs,
		"1.2.0":                   plan.MatchCRDs,
		"1.1.0":                   plan.UpgradeCRDs,
		"1.2.1":                   plan.KeepNewerCRDs,
		"1.4.0:superseded 1.2.0":  plan.KeepNewerCRDs,
		"1.1.0 1.2.1:failed":      plan.KeepNewerCRDs,
		"1.1.0 not-semver:failed": plan.UpgradeCRDs,
	} {
		asked := request(plan.InstallNA, "1.2.0")
		asked.Facts.Histories[na], asked.Options.AllowVersionJump = history(live), true
		require.Equal(t, want, mustMake(t, asked).Steps[0].CRDs, live)
		asked.Desired.LeaveCRDs = true
		require.Equal(t, plan.LeaveCRDs, mustMake(t, asked).Steps[0].CRDs, live)
	}
}
