package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// candidate is release karpenter in a namespace, with revisions of the chart nodes.
func candidate(namespace, revisions string, edit func(*plan.Candidate)) plan.Candidate {
	made := plan.Candidate{History: historyOf("nodes", revisions), Controller: plan.Controller{
		Namespace: namespace, Name: "karpenter", Chart: "nodes", Release: component.Release{Name: "karpenter", Namespace: namespace},
	}}
	if edit != nil {
		edit(&made)
	}
	return made
}

func historyOf(chart, revisions string) plan.History {
	made := history(revisions)
	for i := range made {
		made[i].Chart = chart
	}
	return made
}

// outcomeOf returns a plan's refusal, or else all that it adopts, does and says.
func outcomeOf(asked plan.Request) string {
	made, err := plan.Make(asked)
	if err != nil {
		return "refused: " + err.Error()
	}
	lines, messages := []string{"steps: " + actions(made) + "."}, made.Messages
	for _, each := range made.Adoptees {
		lines, messages = append(lines, "adopts "+each.Release.String()), append(messages, each.Outlook...)
	}
	for _, message := range messages {
		lines = append(lines, message.Text)
	}
	return strings.Join(lines, "\n")
}

func TestAdoptionChoosesOneReleaseOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	one := func(revisions string) []plan.Candidate { return []plan.Candidate{candidate("a", revisions, nil)} }
	edited := func(edit func(*plan.Candidate)) []plan.Candidate {
		return []plan.Candidate{candidate("a", "1.2.0", edit)}
	}
	two := []plan.Candidate{candidate("a", "1.2.0", nil), candidate("b", "1.2.0", nil)}
	named := func(asked *plan.Request) { asked.Desired.Components[0].Release = two[0].Release }
	ours := func(asked *plan.Request) {
		named(asked)
		asked.Applied = map[component.Name]plan.Inputs{na: {Record: values.Record{}}}
	}
	for name, c := range map[string]struct {
		found []plan.Candidate
		edit  func(*plan.Request)
		says  []string
	}{
		"Nothing":      {nil, nil, []string{"refused: There is nothing to adopt"}},
		"AtItsTarget":  {one("1.2.0"), nil, []string{"adopts a/karpenter", "would keep it at 1.2.0"}},
		"Behind":       {one("1.0.0"), nil, []string{"from 1.0.0 to 1.1.2, then 1.2.0", "set targetRelease to 1.0.0"}},
		"Ahead":        {one("1.4.0"), nil, []string{"adopts a/karpenter", "would be refused", "a downgrade"}},
		"NotPublished": {one("1.1.1"), nil, []string{"adopts a/karpenter", "nodes 1.1.1 is not published", "--from 1.1.1"}},
		"Pending":      {one("1.1.0 1.2.0:pending-upgrade"), nil, []string{"refused: Revision 2", "is pending-upgrade", "helm rollback"}},
		"NeverWorked":  {one("1.2.0:failed"), nil, []string{"refused: Revision 1", "install it again"}},
		"NotHelms":     {one(""), nil, []string{"refused:", "has no Helm release"}},
		"Several":      {two, nil, []string{"refused:", "a/karpenter", "b/karpenter", "--na-release"}},
		"OneIsNamed":   {two, named, []string{"adopts a/karpenter", "left as it is: Helm release b/karpenter"}},
		"Fluxs":        {edited(func(c *plan.Candidate) { c.ManagedBy = "Flux" }), nil, []string{"refused:", "managed by Flux"}},
		"Subchart":     {edited(func(c *plan.Candidate) { c.History[0].Chart = "all" }), nil, []string{"refused:", "a subchart of all"}},
		"Fork":         {edited(func(c *plan.Candidate) { c.History[0].Chart, c.Chart = "fork", "fork" }), nil, []string{"adopts a/"}},
		"OtherProgram": {edited(func(c *plan.Candidate) { c.History[0].Chart, c.Name = "dns", "" }), named, []string{"refused:", "chart dns"}},
		"OursAlready":  {one("1.2.0"), ours, []string{"steps: .\nThe Node Autoscaler is under this record already"}},
		"HelmRunByHand": {one("1.2.0"), func(asked *plan.Request) {
			ours(asked)
			asked.Facts.Seen = map[component.Name]plan.Observation{na: {Drift: []plan.Drift{{Object: "Release/karpenter"}}}}
		}, []string{"adopts a/karpenter"}},
		"HasValues": {
			one("1.2.0"), func(asked *plan.Request) { asked.Desired.Components[0].Values = "a: b" },
			[]string{"adopts a/karpenter", "replace those that are stored"},
		},
		"HasOtherSettings": {
			one("1.2.0"), func(asked *plan.Request) { asked.Desired.ImageSource = "mirror.example.com" },
			[]string{"adopts a/karpenter", "an upgrade may change it: the image source"},
		},
		"HasASet": {
			one("1.2.0"), func(asked *plan.Request) { asked.Desired.Components[0].Sets = []values.Stored{{Text: "a: b"}} },
			[]string{"adopts a/karpenter", "an upgrade may change it: the value sets"},
		},
		"HasASetWithReferences": {
			one("1.2.0"), func(asked *plan.Request) {
				asked.Desired.Components[0].Sets = []values.Stored{{Origin: "set:base", Text: "a: ${env:B}"}}
			},
			[]string{"refused:", "Value set base has references"},
		},
		"HasReferences": {
			one("1.2.0"), func(asked *plan.Request) { asked.Desired.Components[0].Values = "a: ${env:B}" },
			[]string{"refused:", "have references"},
		},
	} {
		asked := request(plan.Adopt, "1.2.0")
		asked.Facts.Candidates = map[component.Name][]plan.Candidate{na: c.found}
		if c.edit != nil {
			c.edit(&asked)
		}
		for _, words := range c.says {
			require.Contains(t, outcomeOf(asked), words, name)
		}
	}
}

func TestWhatIsSomeoneElsesIsLeftAlone(t *testing.T) {
	t.Parallel()
	found := func(controller plan.Controller) func(*plan.Request) {
		return func(asked *plan.Request) { asked.Facts.Found = map[component.Name][]plan.Controller{na: {controller}} }
	}
	argos := found(plan.Controller{Name: "karpenter", ManagedBy: "Argo CD"})
	fluxs := func(asked *plan.Request) {
		asked.Facts.Histories[na] = history("1.1.0")
		asked.Facts.Seen = map[component.Name]plan.Observation{na: {Status: "deployed", ManagedBy: "Flux"}}
	}
	anotherProgram := func(asked *plan.Request) {
		asked.Desired.Components[0].Release.Name, asked.Facts.Histories[na] = "dns", historyOf("dns", "1.1.0")
	}
	for name, c := range map[string]struct {
		kind  plan.Kind
		edit  func(*plan.Request)
		hasWA bool
		says  string
	}{
		"InstallBesideArgo":      {plan.InstallNA, argos, true, "refused: The Node Autoscaler is managed by Argo CD"},
		"ArgoScaledToZero":       {plan.InstallNA, found(plan.Controller{ManagedBy: "Argo CD", Idle: true}), false, "refused: The Node Autoscaler is managed"},
		"InstallTheOther":        {plan.InstallWA, argos, false, "steps: Install WA"},
		"UninstallNothingOfOurs": {plan.Uninstall, argos, false, "steps: .\nThe Node Autoscaler is managed by Argo CD"},
		"UpgradeOverFlux":        {plan.Upgrade, fluxs, false, "refused: The Node Autoscaler is managed by Flux"},
		"UpgradeTheOther":        {plan.AutoUpgrade, fluxs, true, "steps: Upgrade WA from 1.1.0 to 1.2.0.\nThe Node Autoscaler is managed"},
		"RollBackOverFlux":       {plan.Rollback, fluxs, false, "refused: The Node Autoscaler is managed by Flux"},
		"UninstallFluxs":         {plan.Uninstall, fluxs, false, "refused: The Node Autoscaler is managed by Flux"},
		"Status":                 {plan.Status, fluxs, false, "The Node Autoscaler is managed by Flux."},
		"InstallOverAnother":     {plan.InstallNA, anotherProgram, false, "refused: Helm release cloudpilot/dns has the chart dns"},
		"UninstallAnother":       {plan.Uninstall, anotherProgram, true, "steps: Uninstall WA.\n"},
		"UpgradeBeforeAdopting":  {plan.Upgrade, found(candidate("a", "", nil).Controller), false, "run adopt demo"},
	} {
		asked := request(c.kind, "1.2.0")
		if c.edit(&asked); c.hasWA {
			asked.Facts.Histories[wa] = history("1.1.0")
		}
		require.Contains(t, outcomeOf(asked), c.says, name)
	}
}

func TestManagerOfADeploymentIsNamed(t *testing.T) {
	t.Parallel()
	for metadata, want := range map[string]string{
		"annotations: {argocd.argoproj.io/tracking-id: 'nodes:apps/Deployment:a/b'}":    "Argo CD application nodes",
		"labels: {argocd.argoproj.io/instance: nodes}":                                  "Argo CD application nodes",
		"managedFields: [{manager: argocd-controller}]":                                 "Argo CD",
		"labels: {helm.toolkit.fluxcd.io/name: nodes}":                                  "Flux HelmRelease nodes",
		"labels: {kustomize.toolkit.fluxcd.io/name: nodes}":                             "Flux Kustomization nodes",
		"labels: {app.kubernetes.io/instance: nodes}, managedFields: [{manager: helm}]": "",
	} {
		var parsed appsv1.Deployment
		require.NoError(t, yaml.UnmarshalStrict([]byte("metadata: {"+metadata+"}"), &parsed))
		controller, _ := plan.ControllerOf(&parsed, na, nil)
		require.Equal(t, want, controller.ManagedBy, metadata)
	}
}

func TestCRDsOfAnAdoptedReleaseChangeOnlyWithItsChart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		live, owner string
		want        []plan.CRDPolicy
	}{
		"SameChart":  {"1.2.0", "", []plan.CRDPolicy{plan.UntouchedCRDs, plan.MatchCRDs}},
		"NewerChart": {"1.1.2", "", []plan.CRDPolicy{plan.UpgradeCRDs, plan.MatchCRDs}},
		"OwnRelease": {"1.1.2", "karpenter-crd", []plan.CRDPolicy{plan.LeaveCRDs, plan.MatchCRDs}},
	} {
		asked := request(plan.Upgrade, "1.2.0")
		asked.Desired.Components[0].Adoption = &values.Adoption{Version: c.live, CRDOwner: c.owner}
		asked.Desired.LeaveCRDs = c.owner != ""
		asked.Facts.Histories[na], asked.Facts.Histories[wa] = history(c.live), history("1.2.0")
		steps := mustMake(t, asked).Steps
		require.Equal(t, c.want, []plan.CRDPolicy{steps[0].CRDs, steps[1].CRDs}, name)
	}
}
