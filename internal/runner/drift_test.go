package runner

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

func TestEditedPathsAreThoseThatAPersonChanged(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ manifest, live, restored, byKubectl, want string }{
		"Defaulted":       {"a: 1", "a: 1, b: 2", "a: 1, b: 2", "", "[]"},
		"Changed":         {"a: 1", "a: 2", "a: 1", `{"f:a": {}}`, "[a]"},
		"ChangedBack":     {"a: 1", "a: 1", "a: 1", `{"f:a": {}}`, "[]"},
		"Removed":         {"a: 1", "", "a: 1", "", "[a]"},
		"Added":           {"a: 1", "a: 1, b: 2", "a: 1, b: 2", `{"f:b": {}}`, "[b]"},
		"AddedToAWhole":   {"m: {a: 1}", "m: {a: 1, b: 2}", "m: {a: 1}", `{"f:m": {}}`, "[m.b]"},
		"AddedItem":       {"", "l: [{name: x, v: 1}]", "l: [{name: x, v: 1}]", `{"f:l": {"k:{\"name\":\"x\"}": {"f:name": {}, "f:v": {}}}}`, "[l[x]]"},
		"WebhooksStamp":   {"a: 1", "a: 1, stamp: 1", "a: 1, stamp: 2", "", "[]"},
		"WebhooksItem":    {"l: [a]", "l: [a, b]", "l: [a]", "", "[]"},
		"SecretsData":     {"stringData: {a: x}", "data: {a: eQ==}", "data: {a: eA==}", `{"f:data": {"f:a": {}}}`, "[data.a]"},
		"DryRunIsRefused": {"a: 1", "a: 2", "-", `{"f:a": {}}`, "[a]"},
	} {
		object := func(fields string) *kube.Object {
			return parsed(t, shop, "{kind: Thing, metadata: {name: a}, "+fields+"}")[0]
		}
		live := object(c.live)
		if c.byKubectl != "" {
			live.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "kubectl-edit", FieldsV1: metav1.NewFieldsV1(c.byKubectl)}})
		}
		var restored *kube.Object
		if c.restored != "-" {
			restored = object(c.restored)
		}
		require.Equal(t, c.want, fmt.Sprint(editedPaths(live, object(c.manifest), restored)), name)
		require.Equal(t, c.want == "[]" && c.byKubectl == "", isUntouched(live, object(c.manifest)), name)
	}
}

func TestReleaseHasDriftedIfItDiffersFromItsBaseline(t *testing.T) {
	t.Parallel()
	revision := func(number int, version, given string) helm.Revision {
		return helm.Revision{Revision: plan.Revision{Number: number, ChartVersion: version}, Values: tree(t, given)}
	}
	found := state{seen: plan.Observation{Revision: 5}, history: []helm.Revision{
		revision(2, "1.0.0", "a: 1"), revision(3, "1.1.0", ""), revision(4, "1.1.0", "a: 2"), revision(5, "1.1.0", "a: 2"),
	}}
	for baseline, want := range []string{"[]", "[revision]", "[chart.version values.a]", "[values.a]", "[]", "[]"} {
		paths := []string{}
		for _, each := range editsOfRelease("shop", found, baseline) {
			paths = append(paths, each.path.String())
		}
		require.Equal(t, want, fmt.Sprint(paths), "from revision %d", baseline)
	}
}

func TestEditedPathsNeedNoDryRun(t *testing.T) {
	t.Parallel()
	const (
		quota, edited = "ResourceQuota", "[spec.hard.cpu]"
		// These are the fields that a manager has.
		none, spec, hard = `{}`, `{"f:spec": {}}`, `{"f:spec": {"f:hard": {}}}`
		limit, selector  = `{"f:spec": {"f:hard": {"f:cpu": {}}}}`, `{"f:spec": {"f:selector": {}}}`
		text, data       = `{"f:stringData": {"f:a": {}}}`, `{"f:data": {"f:a": {}}}`
	)
	cpu := func(amount string) string { return "spec: {hard: {cpu: '" + amount + "'}}" }
	selects := func(labels string) string { return "spec: {selector: {" + labels + "}}" }
	for name, c := range map[string]struct{ kind, manifest, live, byHelm, byScript, want string }{
		"QuantityRewritten": {quota, cpu("1000m"), cpu("1"), limit, none, "[]"},
		"QuantityPutBack":   {quota, cpu("1000m"), cpu("1"), none, limit, "[]"},
		"QuantityChanged":   {quota, cpu("1"), cpu("2"), none, limit, edited},
		"ChangedByWebhook":  {quota, cpu("1"), cpu("2"), limit, none, "[]"},
		"RemovedByWebhook":  {quota, cpu("1"), "spec: {}", limit, none, "[]"},
		"RemovedByHand":     {quota, cpu("1"), "spec: {}", none, none, edited},
		"ChangedAfterHelm3": {quota, cpu("1"), cpu("2"), hard, limit, edited},
		"RemovedAfterHelm3": {quota, cpu("1"), "spec: {}", spec, none, edited},
		"WholeByWebhook":    {"Service", selects("a: x"), selects("b: z"), selector, none, "[]"},
		"AddedToAWhole":     {"Service", selects("a: x"), selects("a: x, b: z"), none, selector, "[spec.selector.b]"},
		"EmptyIsNotStored":  {"Pod", "spec: {hostPID: false, volumes: [], hostname: ''}", "spec: {}", none, none, "[]"},
		"StringDataKept":    {"Secret", "stringData: {a: x}", "data: {a: eA==}", text, none, "[]"},
		"StringDataChanged": {"Secret", "stringData: {a: x}", "data: {a: eQ==}", none, data, "[data.a]"},
		"CustomResource":    {"Thing", cpu("1"), cpu("2"), none, limit, edited},
	} {
		object := func(fields string) *kube.Object {
			return parsed(t, shop, "{apiVersion: v1, kind: "+c.kind+", metadata: {name: a}, "+fields+"}")[0]
		}
		managed := []metav1.ManagedFieldsEntry{
			{Manager: "helm", Operation: "Apply", FieldsV1: metav1.NewFieldsV1(c.byHelm)},
			{Manager: "script", Operation: "Update", FieldsV1: metav1.NewFieldsV1(c.byScript)},
		}
		for i := range managed {
			managed[i].APIVersion, managed[i].FieldsType = "v1", "FieldsV1"
		}
		if strings.HasSuffix(name, "Helm3") {
			managed[0].Operation = "Update"
		}
		live := object(c.live)
		live.SetManagedFields(managed)
		require.Equal(t, c.want, fmt.Sprint(editedPathsOffline(live, object(c.manifest))), name)
	}
}
