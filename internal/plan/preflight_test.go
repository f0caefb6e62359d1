package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// report describes a last step whose workloads are written in YAML.
func report(t *testing.T, workloads ...string) plan.Report {
	t.Helper()
	made := plan.Report{Step: plan.Step{Component: na, Release: na.Spec().DefaultRelease, Last: true}}
	for _, text := range workloads {
		workload := plan.Workload{Workload: placement.Workload{Kind: "Deployment", Name: "app", Namespace: "cloudpilot"}}
		require.NoError(t, yaml.UnmarshalStrict([]byte("{"+text+"}"), &workload))
		made.Workloads = append(made.Workloads, workload)
	}
	return made
}

func node(name, pool string, taints ...corev1.Taint) placement.Node {
	return placement.Node{Name: name, Labels: map[string]string{corev1.LabelHostname: name, "pool": pool}, Taints: taints}
}

func TestPreflightChecksWhatPodsNeed(t *testing.T) {
	t.Parallel()
	const apart = "podLabels: {a: b}, pod: {nodeSelector: {pool: infra}, affinity: {podAntiAffinity: " +
		"{requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {a: b}}}]}}}"
	preflight := plan.Preflight{
		Nodes: []placement.Node{node("infra-a", "infra"), node("apps-b", "apps")},
		Facts: plan.Facts{
			PriorityClasses: []string{"live"}, StorageClasses: []plan.StorageClass{{Name: "live"}},
			Namespaces: map[string]plan.Namespace{"cloudpilot": {Secrets: []string{"live"}, StatefulSets: map[string][]string{"running": nil}}},
		},
	}
	for name, c := range map[string]struct{ workload, provided, warning, refusal string }{
		"NeedsNothing":              {},
		"LivePriorityClass":         {workload: "pod: {priorityClassName: live}"},
		"ChartsOwnPriorityClass":    {workload: "pod: {priorityClassName: high}", provided: "PriorityClass/high"},
		"MissingPriorityClass":      {workload: "pod: {priorityClassName: high}", refusal: "Deployment app names PriorityClass high"},
		"SameNameOfAnotherKind":     {workload: "pod: {priorityClassName: high}", provided: "Secret/high", refusal: "PriorityClass high"},
		"LiveStorageClass":          {workload: "storageClasses: [live]"},
		"ChartsOwnStorageClass":     {workload: "storageClasses: [fast]", provided: "StorageClass/fast"},
		"MissingStorageClass":       {workload: "storageClasses: [live, fast]", refusal: "names StorageClass fast, which does not exist"},
		"RunningSetHasItsVolumes":   {workload: "name: running, storageClasses: [gone]"},
		"LiveSecret":                {workload: "secrets: [live]"},
		"ChartsOwnSecret":           {workload: "secrets: [login]", provided: "Secret/login"},
		"MissingSecretOnlyWarns":    {workload: "secrets: [login]", warning: "Deployment app uses Secret login"},
		"SecretElsewhereIsNotKnown": {workload: "namespace: other, secrets: [login]"},
		"NoNodeFits":                {workload: "pod: {nodeSelector: {pool: gpu}}", refusal: "2 nodes without the label pool=gpu"},
		"DaemonSetOnlyWarns":        {workload: "kind: DaemonSet, pod: {nodeSelector: {pool: gpu}}", warning: "DaemonSet app"},
		"OneReplicaOnOneNode":       {workload: "replicas: 1, " + apart},
		"TwoReplicasOnOneNode":      {workload: "replicas: 2, " + apart, refusal: "Deployment app needs room for 2 pods and has it for 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			step := report(t, c.workload)
			step.Provided = strings.Fields(c.provided)
			warnings, err := preflight.Check([]plan.Report{step})
			if c.refusal != "" {
				require.ErrorContains(t, err, c.refusal)
				require.True(t, refusal.Invalid.Is(err))
				return
			}
			require.NoError(t, err)
			if c.warning == "" {
				require.Empty(t, warnings)
				return
			}
			require.Len(t, warnings, 1)
			require.True(t, warnings[0].Warning)
			require.Contains(t, warnings[0].Text, c.warning)
		})
	}
}

func TestTolerationForTheControllerAloneIsRefusedUnlessSkipped(t *testing.T) {
	t.Parallel()
	const tolerant, misfit = "pod: {tolerations: [{key: infra, operator: Exists}]}",
		"Job certs fits no node: 1 node with the untolerated taint infra=yes:NoSchedule"
	taint := corev1.Taint{Key: "infra", Value: "yes", Effect: corev1.TaintEffectNoSchedule}
	preflight := plan.Preflight{Nodes: []placement.Node{node("a", "infra", taint)}}
	reports := []plan.Report{report(t, tolerant, "kind: Job, name: certs")}
	_, err := preflight.Check(reports)
	require.ErrorContains(t, err, misfit)
	require.ErrorContains(t, err, "export CLOUDPILOT_SKIP_PLACEMENT_CHECK=true")
	require.NotContains(t, err.Error(), "Deployment")

	preflight.SkipPlacement = true
	warnings, err := preflight.Check(reports)
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	require.Contains(t, warnings[0].Text, misfit)

	_, err = preflight.Check([]plan.Report{report(t, "pod: {priorityClassName: high}")})
	require.ErrorContains(t, err, "PriorityClass high", "only placement is skipped")
}

func TestRefusalNamesEachFaultOnceAndEndsWithTheHint(t *testing.T) {
	t.Parallel()
	const faulty = "pod: {priorityClassName: high, nodeSelector: {pool: gpu}}"
	first, second := report(t, faulty), report(t, faulty)
	first.Refusals = []string{"100% wrong."}
	for hint, end := range map[string]string{"": "_CHECK=true.", "A hint.": "_CHECK=true.\nA hint."} {
		_, err := plan.Preflight{Hint: hint, Nodes: []placement.Node{node("a", "apps")}}.Check([]plan.Report{first, second})
		require.Error(t, err)
		for _, fault := range []string{"100% wrong.\n", "PriorityClass high", "fits no node", "Nothing was changed."} {
			require.Equal(t, 1, strings.Count(err.Error(), fault), "%s in %s", fault, err)
		}
		require.True(t, strings.HasSuffix(err.Error(), end), err)
	}
}

func TestOnlyTheLastStepWarnsOfDroppedValues(t *testing.T) {
	t.Parallel()
	first, last := report(t), report(t)
	first.Step.Last, first.Dropped, last.Dropped = false, []string{"early"}, []string{"logLevel", "a.b"}
	warnings, err := plan.Preflight{Hint: "A hint."}.Check([]plan.Report{first, last})
	require.NoError(t, err)
	require.Equal(t, plan.Messages{{
		Text:    "These live overrides of release cloudpilot will be dropped: logLevel, a.b. To keep one, put it in the stored values or CLOUDPILOT_NA_HELM_VALUES.",
		Warning: true,
	}}, warnings)
}
