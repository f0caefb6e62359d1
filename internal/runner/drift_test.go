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
		limit   = `{"f:spec": {"f:hard": {"f:cpu": {}}}}`
		none    = `{}`
		emptied = `{"f:spec": {"f:hard": {}}}`
	)
	for name, c := range map[string]struct{ kind, manifest, live, byHelm, byScript, want string }{
		"QuantityRewritten": {"ResourceQuota", "spec: {hard: {cpu: 1000m}}", "spec: {hard: {cpu: '1'}}", limit, none, "[]"},
		"QuantityPutBack":   {"ResourceQuota", "spec: {hard: {cpu: 1000m}}", "spec: {hard: {cpu: '1'}}", none, limit, "[]"},
		"QuantityChanged":   {"ResourceQuota", "spec: {hard: {cpu: 1}}", "spec: {hard: {cpu: '2'}}", none, limit, "[spec.hard.cpu]"},
		"ChangedByWebhook":  {"ResourceQuota", "spec: {hard: {cpu: 1}}", "spec: {hard: {cpu: '2'}}", limit, none, "[]"},
		"RemovedByWebhook":  {"ResourceQuota", "spec: {hard: {cpu: 1}}", "spec: {}", limit, none, "[]"},
		"RemovedByHand":     {"ResourceQuota", "spec: {hard: {cpu: 1}}", "spec: {}", none, none, "[spec.hard.cpu]"},
		"ChangedAfterHelm3": {"ResourceQuota", "spec: {hard: {cpu: 1}}", "spec: {hard: {cpu: '2'}}", emptied, limit, "[spec.hard.cpu]"},
		"RemovedAfterHelm3": {"ResourceQuota", "spec: {hard: {cpu: 1}}", "spec: {}", `{"f:spec": {}}`, none, "[spec.hard.cpu]"},
		"WholeChangedByWebhook": {
			"Service", "spec: {selector: {a: x}}", "spec: {selector: {b: z}}", `{"f:spec": {"f:selector": {}}}`, none, "[]",
		},
		"EmptyIsNotStored": {
			"Service", "spec: {publishNotReadyAddresses: false, externalIPs: [], clusterIP: ''}", "spec: {type: ClusterIP}",
			none, none, "[]",
		},
		"AddedToAWhole": {
			"Service", "spec: {selector: {a: x}}", "spec: {selector: {a: x, b: z}}",
			none, `{"f:spec": {"f:selector": {}}}`, "[spec.selector.b]",
		},
		"StringDataKept":    {"Secret", "stringData: {a: x}", "data: {a: eA==}", `{"f:stringData": {"f:a": {}}}`, none, "[]"},
		"StringDataChanged": {"Secret", "stringData: {a: x}", "data: {a: eQ==}", none, `{"f:data": {"f:a": {}}}`, "[data.a]"},
		"CustomResource":    {"Thing", "spec: {a: 1}", "spec: {a: 2, b: 1}", none, `{"f:spec": {"f:a": {}}}`, "[spec.a]"},
	} {
		object := func(fields string) *kube.Object {
			return parsed(t, shop, "{apiVersion: v1, kind: "+c.kind+", metadata: {name: a}, "+fields+"}")[0]
		}
		entry := func(manager string, operation metav1.ManagedFieldsOperationType, fields string) metav1.ManagedFieldsEntry {
			return metav1.ManagedFieldsEntry{
				Manager: manager, Operation: operation, APIVersion: "v1", FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(fields),
			}
		}
		live := object(c.live)
		operation := metav1.ManagedFieldsOperationApply
		if strings.HasSuffix(name, "Helm3") {
			operation = metav1.ManagedFieldsOperationUpdate
		}
		live.SetManagedFields([]metav1.ManagedFieldsEntry{entry("helm", operation, c.byHelm), entry("script", "Update", c.byScript)})
		require.Equal(t, c.want, fmt.Sprint(editedPathsOffline(live, object(c.manifest))), name)
	}
}
