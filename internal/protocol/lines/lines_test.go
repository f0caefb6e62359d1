package lines_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cloud"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol/lines"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const (
	uid      = "0b7c1d2e-0000-4000-8000-000000000001"
	identity = "Namespace-named\tkube-system\t" + uid + "\tActive\n"
)

var naRelease = component.NA.Spec().DefaultRelease

func TestFactsAreReadAsTheInstallerPrintsThem(t *testing.T) {
	t.Parallel()
	seen, err := lines.Form{"facts": identity + strings.ReplaceAll(`Namespace-named|cloudpilot|other-uid|Terminating
Node|a|{"pool":"infra"}|[{"key":"spot","effect":"NoSchedule"}]|true|
Node|b||||aws:///zone/i-1
StorageClass|gp2|Immediate|2024-01-01T00:00:00Z||true
StorageClass|gp3|WaitForFirstConsumer||false|
PriorityClass|high
Secret|login
StatefulSet|metrics|gp2 gp3
DaemonSet|agent|/proc /sys
Lease|kube-system|karpenter-1|2024-01-01T00:00:00.000000Z|15
Lease|other|||
History|cloudpilot|[{"revision":3,"status":"pending-rollback","chart":"aws-optimizer-0.17.0","description":"Rollback to 1"}]
History|workload-autoscaler|[]
NodeOverlay|ours|cloudpilot-console
NodeOverlay|theirs|
CustomResourceDefinition|nodepools.karpenter.sh
NodeClaim|claim
Unknown|passed over
`, "|", "\t")}.Observed()
	require.NoError(t, err)
	newYear := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	require.Equal(t, plan.Facts{
		KubeSystemUID: uid,
		Cloud:         cloud.Evidence{Nodes: []cloud.Node{{}, {ProviderID: "aws:///zone/i-1"}}},
		Histories: map[component.Name]plan.History{
			component.NA: {{Number: 3, Status: "pending-rollback", ChartVersion: "0.17.0", RollbackTo: 1}}, component.WA: nil,
		},
		Namespaces: map[string]plan.Namespace{"cloudpilot": {
			Terminating: true, Secrets: []string{"login"},
			StatefulSets: map[string][]string{"metrics": {"gp2", "gp3"}}, DaemonSets: map[string][]string{"agent": {"/proc", "/sys"}},
		}},
		StorageClasses: []plan.StorageClass{
			{Name: "gp2", BindingMode: "Immediate", Created: newYear, IsDefault: true}, {Name: "gp3", BindingMode: "WaitForFirstConsumer"},
		},
		Leases:          []plan.Lease{{Namespace: "kube-system", Holder: "karpenter-1", Expires: newYear.Add(15 * time.Second)}, {Namespace: "other"}},
		Overlays:        map[string]string{"ours": "cloudpilot-console", "theirs": ""},
		PriorityClasses: []string{"high"}, CRDs: []string{"nodepools.karpenter.sh"}, NodeClaims: []string{"claim"},
	}, seen.Facts)
	require.Equal(t, []placement.Node{
		{Name: "a", Labels: map[string]string{"pool": "infra"}, Taints: []corev1.Taint{{Key: "spot", Effect: "NoSchedule"}}, Unschedulable: true},
		{Name: "b"},
	}, seen.Nodes)

	seen, err = lines.Form{"facts": identity}.Observed()
	require.NoError(t, err)
	require.Empty(t, seen.Facts.Namespaces)
}

func TestBrokenFactsAreRefused(t *testing.T) {
	t.Parallel()
	for facts, says := range map[string]string{
		"": "no UID", "Namespace-named\tkube-system\tnot-a-uid": "no UID",
		identity + "Node\ta\t{": `"Node"`, identity + "History\tcloudpilot\tError": `"History"`,
	} {
		_, err := lines.Form{"facts": facts}.Observed()
		require.ErrorContains(t, err, says)
		require.True(t, refusal.Malformed.Is(err))
	}
}

func TestHelmMustBeRecent(t *testing.T) {
	t.Parallel()
	for version, passes := range map[string]bool{"v3.14.0": true, "v3.14.0-rc.1": true, "v4.0.1+g12": true, "v3.13.3": false, "": false} {
		require.Equal(t, passes, lines.Form{"helm": version}.CheckHelm() == nil, version)
	}
}

func TestConnectHasAnswersOnlyOnceTheCloudWasConsulted(t *testing.T) {
	t.Parallel()
	form := lines.Form{"facts": identity + "Node\ta\nNode\tb\t\t\t\taws:///zone/i-1\n", "kubeconfig-cluster": "prod", "CLUSTER_NAME": "demo"}
	request, err := form.Connect()
	require.NoError(t, err)
	require.Nil(t, request.Answers)
	require.Equal(t, []string{uid, "prod", "aws:///zone/i-1", "demo"},
		[]string{request.KubeSystemUID, request.KubeconfigCluster, request.ProviderID, request.Variables["CLUSTER_NAME"]})

	form["consulted"], form["aws-account"] = "true", "012345678901"
	request, err = form.Connect()
	require.NoError(t, err)
	require.Equal(t, "012345678901", request.Answers[protocol.AWSAccount])
}

func TestJournalLeavesOutAHalfWrittenLine(t *testing.T) {
	t.Parallel()
	journal := lines.Form{"journal": "1.5 step Check the chart\n2 applied 1\n3 released \n4 end 130\n5 end ?\n6 end 0"}.Journal()
	require.Equal(t, []protocol.Event{
		{Seconds: 1.5, Type: protocol.Step, Text: "Check the chart"}, {Seconds: 2, Type: protocol.Applied, Text: "1", Number: 1},
		{Seconds: 3, Type: protocol.Released}, {Seconds: 4, Type: protocol.End, Text: "130", Number: 130},
		{Seconds: 5, Type: protocol.End, Text: "?", Number: 1},
	}, journal.Events)
}

func framed(words string) string { return "cloudpilot-console/1\n" + words + "end\n" }

func TestReportsAreReadForEachChart(t *testing.T) {
	t.Parallel()
	steps := []plan.Step{{Component: component.WA}, {Component: component.NA, Release: naRelease, Chart: plan.Chart{Version: "1.0.0"}}}
	reports, reply, err := lines.Form{"report-2": `---
# Source: toolbox/templates/report.yaml
{"workloads": [{"kind": "Job", "name": "a", "namespace": "cloudpilot", "secrets": ["login"]}, {"name": "b", "namespace": "other"}],
 "provided": ["Secret/own"], "usesCRDs": true, "dropped": ["logLevel"],
 "ambiguities": {"documents": 2, "overIndented": true, "invisibleInKey": true, "repeatedKeys": {"a.b": 3}}}`}.Reports(steps)
	require.NoError(t, err)
	require.Equal(t, framed("2.workload a\n2.workload b\n2.other-namespaces true\n2.uses-crds true\n"), reply.String())
	require.Len(t, reports, 1)
	report := reports[0]
	require.Equal(t, [][]string{{"login"}, {"Secret/own"}, {"logLevel"}}, [][]string{report.Workloads[0].Secrets, report.Provided, report.Dropped})
	require.Regexp(t, "several YAML documents.*indented.*no-break space.*duplicate key a.b on line 3", strings.Join(report.Refusals, " "))

	for _, text := range []string{"", "{"} {
		_, _, err = lines.Form{"report-2": text}.Reports(steps)
		require.ErrorContains(t, err, "report on Node Autoscaler 1.0.0 could not be read")
	}
}

// Released installers read these words, so they must not change.
func TestRepliesKeepTheirWords(t *testing.T) {
	t.Parallel()
	upgrade := plan.Step{
		Component: component.NA, Release: naRelease, Action: "Upgrade", First: true, ShowDiff: true, LiveRevision: 1,
		Recovery: plan.RollBack, RecoveryReason: "It failed.",
		Chart: plan.Chart{
			Version: "1.0.0", SHA256: "abc", CRDsSHA256: "def",
			CRDs: []catalog.CRD{{Name: "as.x", Group: "x", Kind: "A"}, {Name: "bs.x", Group: "x", Kind: "B"}},
		},
		Layers:   values.Layers{Generated: values.Tree{"a": "b\nend"}, Cleared: values.Tree{"c": nil}, Explicit: values.Tree{}},
		Overlays: plan.Overlays{Manifest: "a: b\n---\nc: d\n", Names: []string{"a", "c"}, Pruned: []string{"e", "f"}, CRDIsCurrent: true},
	}
	unattended := plan.Step{
		Component: component.NA, Release: naRelease, Action: "Install", Chart: plan.Chart{Version: "1.0.0", SHA256: "abc"},
		First: true, FirstInstall: true, KeepLiveValues: true, Recovery: plan.Clear, RecoveryReason: "It was killed.",
		Layers: values.Recipe{}.Underlay(values.Install{}),
	}
	live := plan.Facts{
		Histories: map[component.Name]plan.History{component.NA: {{Number: 1}, {Number: 2}}}, Namespaces: map[string]plan.Namespace{"cloudpilot": {}},
	}
	planned := func(made plan.Plan, facts plan.Facts) lines.Reply {
		return lines.Planned(protocol.Planned{Plan: made}, facts)
	}
	for name, c := range map[string]struct {
		reply lines.Reply
		want  string
	}{
		"Error":     {lines.Error("One.\nend"), "error One.\nerror end\n"},
		"Messages":  {lines.Reply{}.With(plan.Messages{{Text: "a\nend\x1b"}, {Text: "b", Warning: true}}), "note a end \nwarn b\n"},
		"Questions": {lines.Connected(protocol.Connected{Questions: []protocol.Question{protocol.AWSAccount}}), "consult aws-account\n"},
		"Command":   {lines.Exchanged(protocol.Exchanged{Command: "a\n\n\tb\n"}), "command a\ncommand \ncommand \tb\n"},
		"Started": {
			lines.Started(protocol.Started{
				Credential: "abc", Options: inputs.Options{TimeoutSeconds: 600, PlanOnly: true}, LeaderLease: "lease", OverlayResource: "overlays.x",
				Releases: map[component.Name]component.Release{component.NA: naRelease},
			}),
			"credential abc\ntimeout 600\nplan-only true\ncheck-leases true\noverlay-resource overlays.x\nrelease cloudpilot\n",
		},
		"Scaleway": {
			lines.Started(protocol.Started{Options: inputs.Options{TimeoutSeconds: 5}, Scaleway: &protocol.ScalewayRequest{Path: "/k8s", Body: "{}"}}),
			"timeout 5\nrequest-path /k8s\nrequest-body {}\n",
		},
		"Again": {lines.Planned(protocol.Planned{Again: true}, live), "again true\n"},
		"Uninstall": {
			planned(plan.Plan{
				Steps: []plan.Step{{Component: component.NA, Release: naRelease}}, Done: "Done.",
				KeptCRDs: []string{"a", "b"}, KeptNamespaces: []string{"cloudpilot"},
			}, live),
			"1.release cloudpilot\n1.title Node Autoscaler\ncrds-stay a, b\nnamespace-stays true\ndone Done.\nsteps 1\n",
		},
		"Upgrade": {planned(plan.Plan{Steps: []plan.Step{upgrade}}, live), `1.release cloudpilot
1.title Node Autoscaler 1.0.0
1.action Upgrade
1.chart abc
1.crds def
1.crd-names as.x, bs.x
1.variable CLOUDPILOT_NA_HELM_VALUES
1.show-diff true
1.generated {"a":"b\nend"}
1.cleared {"c":null}
1.explicit {}
1.toolbox {"missingNamespaces":[],"ownKinds":["x/A","x/B"],"diff":true}
1.live-revision 1
1.last-revision 2
1.recover It failed.
1.recover-by-rollback true
1.pruned-overlays e f
1.overlays a: b
1.overlays ---
1.overlays c: d
1.overlay-names a, c
1.overlay-crd-is-current true
steps 1
`},
		"LiveValuesAndNoNamespace": {planned(plan.Plan{Steps: []plan.Step{unattended}}, plan.Facts{}), `1.release cloudpilot
1.title Node Autoscaler 1.0.0
1.action Install
1.chart abc
1.generated {}
1.cleared {}
1.explicit {}
1.toolbox {"missingNamespaces":["cloudpilot"],"ownKinds":[],"diff":false}
1.first-install true
1.last-revision 0
1.recover It was killed.
1.recover-by-uninstall true
steps 1
`},
	} {
		require.Equal(t, framed(c.want), c.reply.String(), name)
	}
}
