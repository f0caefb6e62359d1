package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const (
	na, wa = component.NA, component.WA

	overlayCRD = "nodeoverlays.karpenter.sh"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// published makes a release whose two charts have its own version.
func published(version string) *catalog.Release {
	nodes := catalog.Chart{
		Name: "nodes", Version: version, SHA256: "nodes-" + version, CRDsSHA256: "crds-" + version,
		CRDs:       []catalog.CRD{{Name: "nodepools.karpenter.sh"}, {Name: "since-" + version}},
		OverlayCRD: &overlay.Definition{Resource: overlayCRD, APIVersion: "karpenter.sh/v1alpha1"}, OverlayGate: true,
		Recipe: values.Recipe{
			Filled: values.Tree{"cluster": "${clusterName}"},
			Rules:  []values.Rule{{Layer: values.Explicit, When: values.Identity, Values: values.Tree{"role": "${identity}"}}},
			Images: []values.Image{{Path: values.Path{"image"}, Repository: "example.com/nodes"}},
			Paths:  map[values.Choice]values.Path{values.OverlayGate: {"gate"}},
		},
	}
	workloads := catalog.Chart{
		Name: "workloads", Version: version, SHA256: "workloads-" + version, CRDs: []catalog.CRD{{Name: "policies.example.com"}},
		Recipe: values.Recipe{Paths: map[values.Choice]values.Path{values.NodeAgent: {"agent"}, values.StorageClass: {"class"}}},
	}
	return &catalog.Release{
		Version: version, Channel: catalog.Stable, Charts: map[values.Slot]catalog.Chart{values.Slot(values.AWS): nodes, values.WASlot: workloads},
	}
}

// request is for an empty AWS cluster. Of the minors from 1.0 to 1.4, only 1.3 was never published.
func request(kind plan.Kind, target string) plan.Request {
	desired := plan.Desired{
		Provider: values.AWS, Channel: catalog.Stable,
		Record: values.Record{values.CloudProvider: "aws", values.ClusterID: "the-id", values.ClusterName: "demo"},
	}
	for version := range strings.FieldsSeq("1.4.0 1.2.1 1.2.0 1.1.2 1.1.0 1.0.0") {
		desired.Catalog = append(desired.Catalog, published(version))
	}
	for _, name := range component.All {
		desired.Components = append(desired.Components, plan.Component{Name: name, Release: name.Spec().DefaultRelease})
	}
	return plan.Request{
		Kind: kind, Desired: desired.Pinned(map[component.Name]string{na: target, wa: target}), Now: now,
		Facts: plan.Facts{
			Histories:      map[component.Name]plan.History{},
			StorageClasses: []plan.StorageClass{{Name: "standard", BindingMode: "WaitForFirstConsumer", IsDefault: true}},
		},
	}
}

// history reads revisions such as "1.0.0 1.1.0:failed". One with no status is deployed.
func history(revisions string) (made plan.History) {
	for i, revision := range strings.Fields(revisions) {
		version, status, given := strings.Cut(revision, ":")
		if !given {
			status = "deployed"
		}
		made = append(made, plan.Revision{Number: i + 1, Status: status, ChartVersion: version})
	}
	return made
}

func mustMake(t *testing.T, asked plan.Request) plan.Plan {
	t.Helper()
	made, err := plan.Make(asked)
	require.NoError(t, err)
	return made
}

func requireRefused(t *testing.T, asked plan.Request, kind refusal.Kind, says string) {
	t.Helper()
	made, err := plan.Make(asked)
	require.ErrorContains(t, err, says)
	require.True(t, kind.Is(err), "%#v", err)
	require.Zero(t, made)
}

var initials = strings.NewReplacer("Node Autoscaler", "NA", "Workload Autoscaler", "WA")

func actions(made plan.Plan) string {
	var all []string
	for _, step := range made.Steps {
		all = append(all, initials.Replace(step.Action))
	}
	return strings.Join(all, "; ")
}

func TestStepsFollowFromWhatIsLive(t *testing.T) {
	t.Parallel()
	const throughMinors = "Upgrade NA from 1.0.0 to 1.1.2; Upgrade NA from 1.1.2 to 1.2.0"
	for name, c := range map[string]struct {
		kind                 plan.Kind
		liveNA, liveWA, want string
	}{
		"FirstInstallGoesStraightToTheTarget": {plan.InstallNA, "", "", "Install NA 1.2.0"},
		"InstallLeavesTheOtherAlone":          {plan.InstallWA, "1.0.0", "", "Install WA 1.2.0"},
		"InstallAgainReapplies":               {plan.InstallNA, "1.2.0", "", "Reapply NA 1.2.0"},
		"InstallMayGoUpOneMinor":              {plan.InstallNA, "1.1.0", "", "Upgrade NA from 1.1.0 to 1.2.0"},
		"UpgradeTakesTheNewestOfEachMinor":    {plan.Upgrade, "1.0.0", "", throughMinors},
		"UpgradeDoesNodesFirst":               {plan.Upgrade, "1.0.0", "1.1.0", throughMinors + "; Upgrade WA from 1.1.0 to 1.2.0"},
		"UpgradeReappliesWhatIsCurrent":       {plan.Upgrade, "", "1.2.0", "Reapply WA 1.2.0"},
		"UpgradeStartsFromAnUnpublishedChart": {plan.Upgrade, "v1.1.7-rc.1", "", "Upgrade NA from v1.1.7-rc.1 to 1.2.0"},
		"UpgradeStartsFromTheLastGoodVersion": {plan.Upgrade, "1.0.0 1.2.0:failed", "", throughMinors},
		"UpgradeRetriesAFailedFirstInstall":   {plan.Upgrade, "1.0.0:failed", "", "Install NA 1.2.0"},
		"UnattendedTakesTheSamePath":          {plan.AutoUpgrade, "1.0.0", "", throughMinors},
		"UnattendedSkipsWhatIsCurrent":        {plan.AutoUpgrade, "1.2.0", "1.1.0", "Upgrade WA from 1.1.0 to 1.2.0"},
		"UnattendedMayHaveNothingToDo":        {plan.AutoUpgrade, "1.2.0", "v1.2.0", ""},
		"UnattendedRecoversWhatIsCurrent":     {plan.AutoUpgrade, "1.2.0 1.2.0:pending-upgrade", "", "Reapply NA 1.2.0"},
		"UnattendedLeavesAFailedFirstInstall": {plan.AutoUpgrade, "1.0.0:failed", "1.1.0", "Upgrade WA from 1.1.0 to 1.2.0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			asked := request(c.kind, "1.2.0")
			asked.Facts.Histories = map[component.Name]plan.History{na: history(c.liveNA), wa: history(c.liveWA)}
			require.Equal(t, c.want, actions(mustMake(t, asked)))
		})
	}
}

func TestEachStepHasItsOwnChartAndOnlyTheLastShowsADiff(t *testing.T) {
	t.Parallel()
	for _, planOnly := range []bool{false, true} {
		asked := request(plan.Upgrade, "1.2.1")
		asked.Options.PlanOnly = planOnly
		asked.Facts.Histories = map[component.Name]plan.History{na: history("1.0.0"), wa: history("1.2.0")}
		made := mustMake(t, asked)
		type summary struct {
			chart, crds       string
			first, last, diff bool
		}
		var got []summary
		for _, step := range made.Steps {
			got = append(got, summary{step.Chart.SHA256, step.Chart.CRDsSHA256, step.First, step.Last, step.ShowDiff})
		}
		require.Equal(t, []summary{
			{"nodes-1.1.2", "crds-1.1.2", true, false, false},
			{"nodes-1.2.1", "crds-1.2.1", false, true, planOnly},
			{"workloads-1.2.1", "", true, true, planOnly},
		}, got)
		require.Equal(t, "Done: the Node Autoscaler is at 1.2.1, and the Workload Autoscaler is at 1.2.1.", made.Done)
	}
}

func TestVersionJumpIsRefusedUnlessAllowed(t *testing.T) {
	t.Parallel()
	installs, upgrades := []plan.Kind{plan.InstallNA}, []plan.Kind{plan.Upgrade, plan.AutoUpgrade}
	all := []plan.Kind{plan.InstallNA, plan.Upgrade, plan.AutoUpgrade}
	for name, c := range map[string]struct {
		kinds                            []plan.Kind
		live, target, jump, fix, allowed string
	}{
		"Downgrade": {
			all, "1.2.0", "1.1.2", "The Node Autoscaler is at 1.2.0, so going to 1.1.2 would be a downgrade.",
			" Choose a newer targetRelease.", "Downgrade NA from 1.2.0 to 1.1.2",
		},
		"PatchDowngrade": {
			all, "1.2.1", "1.2.0", "The Node Autoscaler is at 1.2.1, so going to 1.2.0 would be a downgrade.",
			" Choose a newer targetRelease.", "Downgrade NA from 1.2.1 to 1.2.0",
		},
		"UnreadableVersion": {
			all, "latest", "1.2.0", "The version of the live Node Autoscaler cannot be read, so going to 1.2.0 may be a downgrade.",
			"", "Install NA 1.2.0",
		},
		"InstallOverAMinor": {
			installs, "1.0.0", "1.2.0", "The Node Autoscaler is at 1.0.0, so going to 1.2.0 would skip minor 1.1.",
			" Use the upgrade command, which goes through each published minor.", "Upgrade NA from 1.0.0 to 1.2.0",
		},
		"UnpublishedMinor": {
			upgrades, "1.1.0", "1.4.0", "The Node Autoscaler is at 1.1.0, so going to 1.4.0 would skip minor 1.3.",
			" Publish a release with that minor to the cluster's channel. If the chart never had it, " +
				"publish the chart after the gap again, with upgradesFrom naming the version before the gap.",
			"Upgrade NA from 1.1.0 to 1.2.1; Upgrade NA from 1.2.1 to 1.4.0",
		},
	} {
		for _, kind := range c.kinds {
			t.Run(name+"/"+string(kind), func(t *testing.T) {
				t.Parallel()
				asked := request(kind, c.target)
				asked.Facts.Histories[na] = history(c.live)
				requireRefused(t, asked, refusal.Conflict, c.jump+c.fix+" To go on anyway, export CLOUDPILOT_ALLOW_VERSION_JUMP=true.")

				asked.Options.AllowVersionJump = true
				made := mustMake(t, asked)
				require.Equal(t, c.allowed, actions(made))
				require.Equal(t, plan.Messages{{Text: c.jump + " CLOUDPILOT_ALLOW_VERSION_JUMP allows it.", Warning: true}}, made.Messages)
			})
		}
	}
}

func TestJumpOfOneComponentStopsBoth(t *testing.T) {
	t.Parallel()
	asked := request(plan.Upgrade, "1.2.0")
	asked.Facts.Histories = map[component.Name]plan.History{na: history("1.1.0"), wa: history("1.4.0")}
	requireRefused(t, asked, refusal.Conflict, "The Workload Autoscaler is at 1.4.0")
}

func TestUpgradeNeedsSomethingToUpgrade(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		kind         plan.Kind
		live, target string
	}{
		"EmptyCluster":                 {plan.Upgrade, "", "1.2.0"},
		"UninstalledWithItsHistory":    {plan.Upgrade, "1.0.0:uninstalled", "1.2.0"},
		"NoChartForWhatIsLive":         {plan.Upgrade, "1.0.0", "9.9.9"},
		"UnattendedInAnEmptyCluster":   {plan.AutoUpgrade, "", "1.2.0"},
		"UnattendedOverAFailedInstall": {plan.AutoUpgrade, "1.0.0:failed", "1.2.0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			asked := request(c.kind, c.target)
			asked.Facts.Histories[na] = history(c.live)
			requireRefused(t, asked, refusal.Conflict, "There is nothing to upgrade")
		})
	}
}

func TestComponentWithNoChartStaysWithAWarning(t *testing.T) {
	t.Parallel()
	asked := request(plan.Upgrade, "1.2.0")
	asked.Desired = asked.Desired.Pinned(map[component.Name]string{wa: "1.2.0"})
	asked.Facts.Histories = map[component.Name]plan.History{na: history("1.1.0"), wa: history("1.1.0")}
	made := mustMake(t, asked)
	require.Equal(t, "Upgrade WA from 1.1.0 to 1.2.0", actions(made))
	const warning = "The Node Autoscaler stays as it is: the target release has no chart for it."
	require.Equal(t, plan.Messages{{Text: warning, Warning: true}}, made.Messages)
}

func TestSampleChartsSaySo(t *testing.T) {
	t.Parallel()
	asked := request(plan.InstallNA, "1.4.0")
	require.Empty(t, mustMake(t, asked).Messages)
	asked.Desired.Catalog[0].Sample = true
	require.Equal(t, plan.Messages{{Text: "These are sample charts, which scale nothing."}}, mustMake(t, asked).Messages)
}

func TestTerminatingNamespaceStopsAllButAnUninstall(t *testing.T) {
	t.Parallel()
	for _, kind := range []plan.Kind{plan.InstallNA, plan.InstallWA, plan.Upgrade, plan.AutoUpgrade, plan.Uninstall} {
		asked := request(kind, "1.2.0")
		asked.Facts.Histories[wa] = history("1.2.0")
		asked.Facts.Namespaces = map[string]plan.Namespace{"cloudpilot": {Terminating: true}}
		if kind == plan.Uninstall {
			require.Equal(t, "Uninstall WA", actions(mustMake(t, asked)))
		} else {
			requireRefused(t, asked, refusal.Conflict, "Namespace cloudpilot is being deleted.")
		}
	}
}

func TestFirstInstallStopsWhileAnotherKarpenterLeads(t *testing.T) {
	t.Parallel()
	lease := func(namespace, holder string, left time.Duration) plan.Lease {
		return plan.Lease{Namespace: namespace, Holder: holder, Expires: now.Add(left)}
	}
	other := lease("kube-system", "karpenter-5d9f_1", time.Minute)
	for name, c := range map[string]struct {
		kind    plan.Kind
		live    string
		lease   plan.Lease
		refused bool
	}{
		"Live":                  {plan.InstallNA, "", other, true},
		"WithNoExpiry":          {plan.InstallNA, "", plan.Lease{Namespace: "kube-system", Holder: "karpenter-1"}, true},
		"ExpiredWithinTheSlack": {plan.InstallNA, "", lease("kube-system", "karpenter-1", -29*time.Second), true},
		"Expired":               {plan.InstallNA, "", lease("kube-system", "karpenter-1", -31*time.Second), false},
		"GivenUp":               {plan.InstallNA, "", lease("kube-system", "", time.Minute), false},
		"Ours":                  {plan.InstallNA, "", lease("cloudpilot", "cloudpilot-aws-1", time.Minute), false},
		"OurNameElsewhere":      {plan.InstallNA, "", lease("kube-system", "cloudpilot-aws-1", time.Minute), true},
		"AnotherInOurNamespace": {plan.InstallNA, "", lease("cloudpilot", "karpenter-1", time.Minute), true},
		"AfterAnUninstall":      {plan.InstallNA, "1.2.0:uninstalled", other, true},
		"AlreadyInstalled":      {plan.InstallNA, "1.2.0", other, false},
		"WorkloadAutoscaler":    {plan.InstallWA, "", other, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			asked := request(c.kind, "1.2.0")
			asked.Facts.Histories[na], asked.Facts.Leases = history(c.live), []plan.Lease{{Namespace: "unused"}, c.lease}
			if c.refused {
				requireRefused(t, asked, refusal.Conflict, c.lease.Holder+" holds the lease "+c.lease.Namespace+"/karpenter-leader-election")
			} else {
				require.Len(t, mustMake(t, asked).Steps, 1)
			}
		})
	}
}

func TestOnlyTheFirstStepRecoversARelease(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		live         string
		recovery     plan.Recovery
		liveRevision int
		firstInstall bool
		reason       string
	}{
		"Absent":        {"", plan.NoRecovery, 0, true, ""},
		"Healthy":       {"1.0.0:superseded 1.0.0", plan.NoRecovery, 2, false, ""},
		"FailedUpgrade": {"1.0.0 1.1.2:failed", plan.RollBack, 1, false, "Revision 2 is failed, so the release first goes back to revision 1."},
		"KilledUpgrade": {"1.0.0 1.1.2:pending-upgrade", plan.RollBack, 1, false, "Revision 2 is pending-upgrade"},
		"FailedInstall": {"1.0.0:failed", plan.InstallOver, 1, true, "Revision 1 is failed, and will be installed over."},
		"KilledInstall": {"1.0.0:pending-install", plan.Clear, 1, true, "none is deployed, so the release is first cleared."},
		"KilledRemoval": {"1.0.0:uninstalling", plan.Clear, 0, true, "Revision 1 is uninstalling"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			asked := request(plan.Upgrade, "1.2.0")
			if c.firstInstall {
				asked.Kind = plan.InstallNA
			}
			asked.Facts.Histories[na] = history(c.live)
			made := mustMake(t, asked)
			require.Empty(t, made.Messages)
			first := made.Steps[0]
			require.Equal(t, c.recovery, first.Recovery)
			require.Contains(t, first.RecoveryReason, c.reason)
			for i, step := range made.Steps {
				require.Equal(t, c.liveRevision, step.LiveRevision)
				require.Equal(t, c.firstInstall, step.FirstInstall)
				require.True(t, i == 0 || step.Recovery == plan.NoRecovery)
			}

			asked.Options.PlanOnly = true
			var notes plan.Messages
			if c.recovery != plan.NoRecovery {
				notes.Note("Release cloudpilot needs recovery. %s", first.RecoveryReason)
			}
			require.Equal(t, notes, mustMake(t, asked).Messages)
		})
	}
}

func TestOnlyAManualUpgradeAppliesEditedSettings(t *testing.T) {
	t.Parallel()
	asked := request(plan.Upgrade, "1.2.0")
	asked.Facts.Histories = map[component.Name]plan.History{na: history("1.1.0"), wa: history("1.1.0")}
	asked.Facts.Overlays = map[string]string{"old": overlay.Owner}
	asked.Applied = map[component.Name]plan.Inputs{na: {ImageSource: "old.example.com", Record: values.Record{values.ClusterName: "before"}}}
	asked.Desired.Record[values.Identity], asked.Desired.ImageSource = "admin", "new.example.com"
	asked.Desired.EnableNodeAgent, asked.Desired.Overlays, asked.Options.StorageClass = new(true), overlays("new"), "standard"

	steps := mustMake(t, asked).Steps
	require.Equal(t, values.Tree{"cluster": "demo", "role": "admin", "image": "new.example.com/nodes", "gate": true}, steps[0].Layers.Around(nil))
	require.Equal(t, values.Tree{"agent": true, "class": "standard"}, steps[1].Layers.Explicit)
	require.False(t, steps[0].KeepLiveValues)
	require.Equal(t, "new.example.com", steps[0].Inputs.ImageSource)

	asked.Kind, asked.Facts.StorageClasses = plan.AutoUpgrade, nil
	steps = mustMake(t, asked).Steps
	require.Equal(t, values.Tree{"cluster": "before", "image": "old.example.com/nodes"}, steps[0].Layers.Generated)
	for _, step := range steps {
		require.True(t, step.KeepLiveValues)
		require.Empty(t, step.Layers.Explicit, "nothing beats the live values")
		require.Nil(t, step.Inputs, "the edits stay pending")
		require.Zero(t, step.Overlays)
	}

	asked.Applied = nil
	require.Equal(t, values.Tree{"cluster": "demo"}, mustMake(t, asked).Steps[0].Layers.Generated, "a release from elsewhere takes the record")
}

func TestUnattendedUpgradeSaysWhatIsCurrent(t *testing.T) {
	t.Parallel()
	asked := request(plan.AutoUpgrade, "1.2.0")
	asked.Facts.Histories[na] = history("1.2.0")
	require.Equal(t, plan.Plan{
		Messages: plan.Messages{{Text: "The Node Autoscaler is current."}}, Done: "Done: the Node Autoscaler is at 1.2.0.",
	}, mustMake(t, asked))
}

func TestOnlyTerraformsInstallWithNoPreRunHintsAtTerraform(t *testing.T) {
	t.Parallel()
	asked := request(plan.InstallNA, "1.2.0")
	require.Empty(t, mustMake(t, asked).RefusalHint)
	asked.ForTerraform = true
	require.Contains(t, mustMake(t, asked).RefusalHint, "pre-run save the-id FILE")
	asked.Desired.PreRun = "true"
	require.Empty(t, mustMake(t, asked).RefusalHint)
	asked.Kind, asked.Desired.PreRun = plan.InstallWA, ""
	require.Empty(t, mustMake(t, asked).RefusalHint)
}

func TestReleaseMayHaveAnyNameAndNamespace(t *testing.T) {
	t.Parallel()
	nodes, workloads := component.Release{Name: "karpenter", Namespace: "kube-system"}, component.Release{Name: "rightsizer", Namespace: "ops"}
	asked := request(plan.InstallNA, "1.2.0")
	asked.Desired.Components[0].Release, asked.Desired.Components[1].Release = nodes, workloads
	asked.Facts.Leases = []plan.Lease{{Namespace: "kube-system", Holder: "karpenter-1"}}
	asked.Facts.Namespaces = map[string]plan.Namespace{
		"cloudpilot": {Terminating: true},
		"ops": {
			StatefulSets: map[string][]string{"cloudpilot-victoria-metrics": {"slow"}},
			DaemonSets:   map[string][]string{"cloudpilot-node-agent": nil},
		},
	}
	require.Equal(t, nodes, mustMake(t, asked).Steps[0].Release, "the lease is its own")

	asked.Facts.Histories = map[component.Name]plan.History{na: history("1.1.0"), wa: history("1.1.0")}
	asked.Kind = plan.Upgrade
	steps := mustMake(t, asked).Steps
	require.Equal(t, []component.Release{nodes, workloads}, []component.Release{steps[0].Release, steps[1].Release})
	require.Equal(t, values.Tree{"agent": true, "class": "slow"}, steps[1].Layers.Explicit, "what is live is read in its namespace")

	asked.Kind = plan.Uninstall
	steps = mustMake(t, asked).Steps
	require.Equal(t, []component.Release{workloads, nodes}, []component.Release{steps[0].Release, steps[1].Release})

	asked.Kind, asked.Facts.Namespaces["ops"] = plan.InstallWA, plan.Namespace{Terminating: true}
	requireRefused(t, asked, refusal.Conflict, "Namespace ops is being deleted")
}

func TestUninstallRemovesWhatIsThereInReverse(t *testing.T) {
	t.Parallel()
	absentNA, absentWA := plan.Message{Text: "The Node Autoscaler is not installed."}, plan.Message{Text: "The Workload Autoscaler is not installed."}
	for name, c := range map[string]struct {
		liveNA, liveWA, want string
		notes                plan.Messages
	}{
		"Both":       {"1.0.0", "1.0.0", "Uninstall WA; Uninstall NA", nil},
		"One":        {"1.0.0", "", "Uninstall NA", plan.Messages{absentWA}},
		"Neither":    {"", "", "", plan.Messages{absentWA, absentNA}},
		"Unfinished": {"1.0.0:pending-install", "1.0.0:uninstalling", "Uninstall WA; Uninstall NA", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			asked := request(plan.Uninstall, "")
			asked.Facts.Histories = map[component.Name]plan.History{na: history(c.liveNA), wa: history(c.liveWA)}
			made := mustMake(t, asked)
			require.Equal(t, c.want, actions(made))
			require.Equal(t, c.notes, made.Messages)
			require.Equal(t, "Done: neither autoscaler is installed.", made.Done)
			require.Empty(t, made.KeptNamespaces)
			for _, step := range made.Steps {
				require.True(t, step.Removes())
			}
		})
	}
}

func TestUninstallWaitsForNodeClaimsAndSaysWhatStays(t *testing.T) {
	t.Parallel()
	asked := request(plan.Uninstall, "1.2.0")
	asked.Facts.NodeClaims, asked.Facts.Histories[na] = strings.Fields("a b c d e f g"), history("1.2.0")
	requireRefused(t, asked, refusal.Conflict, "still has NodeClaims (7, such as a, b, c, d, e).")

	asked.Facts.Histories[na], asked.Facts.Namespaces = nil, map[string]plan.Namespace{"cloudpilot": {}}
	asked.Facts.CRDs = []string{"since-1.0.0", "unrelated.example.com", "policies.example.com", "nodepools.karpenter.sh"}
	made := mustMake(t, asked)
	require.Equal(t, []string{"nodepools.karpenter.sh", "policies.example.com", "since-1.0.0"}, made.KeptCRDs)
	require.Equal(t, []string{"cloudpilot"}, made.KeptNamespaces)
}
