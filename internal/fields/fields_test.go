package fields_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/fields"
)

func TestDiffNamesEachFieldThatDiffers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, after, want string }{
		"Same":              {"{a: {b: 1}}", "{a: {b: 1}}", ""},
		"Leaf":              {"{a: {b: 1, c: 1}}", "{a: {b: 2, c: 1}}", "a.b"},
		"AddedMap":          {"{}", "{a: {b: 1, c: 1}}", "a.b a.c"},
		"AddedEmptyMap":     {"{}", "{emptyDir: {}}", "emptyDir"},
		"MapForAScalar":     {"{a: 1}", "{a: {b: 1}}", "a"},
		"FieldOfAnItem":     {"{env: [{name: A, value: x}]}", "{env: [{name: A, value: z}]}", "env[A].value"},
		"WholeItem":         {"{env: [{name: A}]}", "{env: [{name: B, value: x}, {name: A}]}", "env[B]"},
		"OrderOfItems":      {"{env: [{name: A}, {name: B}]}", "{env: [{name: B}, {name: A}]}", ""},
		"ItemsWithNoName":   {"{args: [a, b]}", "{args: [b, a]}", "args"},
		"RepeatedName":      {"{env: [{name: A}, {name: A}]}", "{env: [{name: A}]}", "env"},
		"OneVolumeTwice":    {"{m: [{name: v, mountPath: /a}]}", "{m: [{name: v, mountPath: /a}, {name: v, mountPath: /b}]}", "m[/b]"},
		"PortGoesByANumber": {"{p: [{name: a, port: 80}]}", "{p: [{name: b, port: 80}]}", "p[80].name"},
	} {
		var before, after any
		require.NoError(t, yaml.Unmarshal([]byte(c.before), &before))
		require.NoError(t, yaml.Unmarshal([]byte(c.after), &after))
		var paths []string
		for _, change := range fields.Diff(before, after) {
			paths = append(paths, change.Path.String())
			require.Equal(t, []any{change.Before, change.After}, []any{change.Path.Lookup(before), change.Path.Lookup(after)}, name)
		}
		require.Equal(t, c.want, strings.Join(paths, " "), name)
	}
}

func TestOnlyAPersonsToolSetsAFieldByHand(t *testing.T) {
	t.Parallel()
	const replicas = `{"f:spec": {"f:replicas": {}}}`
	for name, c := range map[string]struct{ manager, subresource, owned, want string }{
		"Scale":         {"kubectl", "scale", replicas, "[spec.replicas]"},
		"Edit":          {"kubectl-edit", "", replicas, "[spec.replicas]"},
		"Controller":    {"kube-controller-manager", "", replicas, "[]"},
		"LikeAToolOnly": {"ocean-controller", "", replicas, "[]"},
		"Status":        {"kubectl", "status", `{"f:status": {"f:a": {}}}`, "[]"},
		"Restart":       {"kubectl-rollout", "", `{"f:annotations": {".": {}, "f:kubectl.kubernetes.io/restartedAt": {}}}`, "[]"},
		"Item":          {"k9s", "", `{"f:ports": {"k:{\"containerPort\":80,\"protocol\":\"TCP\"}": {"f:name": {}}}}`, "[ports[80].name]"},
		"MemberOfASet":  {"kubectl", "", `{"f:finalizers": {"v:\"a\"": {}}}`, "[finalizers]"},
	} {
		entry := metav1.ManagedFieldsEntry{Manager: c.manager, Subresource: c.subresource, FieldsV1: metav1.NewFieldsV1(c.owned)}
		require.Equal(t, c.want, fmt.Sprint(fields.SetByHand([]metav1.ManagedFieldsEntry{entry})), name)
		agrees := metav1.ManagedFieldsEntry{Manager: "cloudpilot-console", FieldsV1: entry.FieldsV1}
		require.Empty(t, fields.SetByHand([]metav1.ManagedFieldsEntry{entry, agrees}), "%s, and then applied alike", name)
	}
}
