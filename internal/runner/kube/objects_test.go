package kube

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func object(t *testing.T, text string) *Object {
	t.Helper()
	objects, err := Parse(text)
	require.NoError(t, err)
	require.Len(t, objects, 1)
	return objects[0]
}

func TestParseFindsEachObject(t *testing.T) {
	t.Parallel()
	const a, b = "kind: Pod\nmetadata: {name: a}\n", "{kind: Job, metadata: {name: b}}"
	for name, c := range map[string]struct{ manifest, want string }{
		"Nothing":        {"", ""},
		"EmptyDocuments": {"---\n# Source: a.yaml\n---\n" + a + "---\n\n--- # Next.\n" + b, "Pod/a Job/b"},
		"FromWindows":    {strings.ReplaceAll(a+"---\n"+b, "\n", "\r\n"), "Pod/a Job/b"},
		"DashesInAText":  {a + "data: |\n  ---\n  kind: Job\n", "Pod/a"},
		"List":           {"{kind: List, items: [" + b + "]}\n---\n" + a, "Job/b Pod/a"},
		"EmptyList":      {"{kind: List, items: []}", ""},
		"ListOfNothing":  {"kind: List\nitems:\n", ""},
		"KindWithItems":  {"{kind: Cart, metadata: {name: a}, items: [1]}", "Cart/a"},
		"KindNamedList":  {"{kind: AllowList, metadata: {name: a}}", "AllowList/a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			objects, err := Parse(c.manifest)
			require.NoError(t, err)
			var names []string
			for _, each := range objects {
				names = append(names, Describe(each))
			}
			require.Equal(t, c.want, strings.Join(names, " "))
		})
	}
	for _, broken := range []string{a + "---\nkind: [", "- a", "{kind: List, items: [a]}"} {
		_, err := Parse(broken)
		require.Error(t, err, broken)
	}
}

func TestUnreadySaysWhatAWorkloadWaitsFor(t *testing.T) {
	t.Parallel()
	const (
		rolling, onDelete = "updateStrategy: {type: RollingUpdate}", "updateStrategy: {type: OnDelete}"
		unseen, replacing = "its controller has not seen it yet", "its old pods are being replaced"

		seen       = "observedGeneration: 2, "
		conditions = seen + "conditions: [{type: Available, status: 'True'}], updatedReplicas: 2, "
		twoReady   = "replicas: 2, readyReplicas: 2, availableReplicas: 2, "
		oneReady   = "replicas: 2, readyReplicas: 1, availableReplicas: 1, "
		scheduled  = seen + "desiredNumberScheduled: 2, currentNumberScheduled: 2, "
		twoAgents  = scheduled + "numberReady: 2, numberAvailable: 2, "
		oldSpec    = "currentReplicas: 2, currentRevision: a, updateRevision: b"
	)
	for name, c := range map[string]struct{ kind, spec, status, want string }{
		"Ready":                {"Deployment", "replicas: 2", conditions + twoReady, ""},
		"New":                  {"Deployment", "replicas: 2", "", unseen},
		"JustChanged":          {"Deployment", "replicas: 2", twoReady + "observedGeneration: 1", unseen},
		"PodMissing":           {"Deployment", "replicas: 2", conditions + oneReady, "1 of 2 pods ready"},
		"OldPodLeft":           {"Deployment", "replicas: 2", conditions + "replicas: 3, readyReplicas: 2, availableReplicas: 2", replacing},
		"SetReady":             {"StatefulSet", "replicas: 2, " + rolling, seen + twoReady + "currentReplicas: 2", ""},
		"SetRolling":           {"StatefulSet", "replicas: 2, " + rolling, seen + twoReady + oldSpec, replacing},
		"SetOnDeleteStaysOld":  {"StatefulSet", "replicas: 2, " + onDelete, seen + twoReady + oldSpec, ""},
		"SetOnDeleteNeedsPods": {"StatefulSet", "replicas: 2, " + onDelete, seen + oneReady, "1 of 2 pods ready"},
		"SetOnDeleteNew":       {"StatefulSet", "replicas: 2, " + onDelete, "", unseen},
		"AgentsReady":          {"DaemonSet", rolling, twoAgents + "updatedNumberScheduled: 2", ""},
		"AgentsRolling":        {"DaemonSet", rolling, twoAgents + "updatedNumberScheduled: 1", replacing},
		"AgentsOnNoNode":       {"DaemonSet", rolling, seen + "desiredNumberScheduled: 0, currentNumberScheduled: 0, numberReady: 0", ""},
		"AgentsOnDeleteOld":    {"DaemonSet", onDelete, twoAgents, ""},
		"AgentsOnDeleteDown":   {"DaemonSet", onDelete, scheduled, "0 of 2 pods ready"},
	} {
		text := "{apiVersion: apps/v1, kind: " + c.kind + ", metadata: {generation: 2}, spec: {" + c.spec + "}, status: {" + c.status + "}}"
		require.Equal(t, c.want, Unready(object(t, text)), name)
	}
}

func TestCRDIsCurrentOnlyIfApplyingItChangesNothing(t *testing.T) {
	t.Parallel()
	const versions = "  versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: integer, default: 1, maximum: 10}}}]\n"
	const chart = "kind: CustomResourceDefinition\nmetadata: {labels: {a: b}, annotations: {c: d}}\nspec:\n  names: {kind: Widget}\n" + versions
	// The API server fills in defaults, and others add their own marks.
	live := object(t, "kind: CustomResourceDefinition\nmetadata: {uid: a, labels: {a: b, other: e}, annotations: {c: d, other: e}}\n"+
		"status: {storedVersions: [v1]}\nspec:\n  names: {kind: Widget, listKind: WidgetList, singular: widget}\n"+
		"  conversion: {strategy: None}\n"+versions)
	has, err := TypedCRD(live)
	require.NoError(t, err)
	holds := func(text string) bool {
		wants, err := TypedCRD(object(t, text))
		return err == nil && HoldsCRD(has, wants)
	}
	require.True(t, holds(chart))
	for old, edited := range map[string]string{
		"maximum: 10": "maximum: 11", "default: 1,": "", "served: true": "served: false", "{a: b}": "{a: b, new: ''}", "{c: d}": "{c: newer}",
		"CustomResourceDefinition": "ConfigMap", "{kind: Widget}": "[]",
	} {
		require.False(t, holds(strings.Replace(chart, old, edited, 1)), "%q as %q", old, edited)
	}
}
