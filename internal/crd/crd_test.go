package crd_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/crd"
)

// definition has versions written as "name=the schema of spec". The last is the one that is stored.
func definition(t *testing.T, versions ...string) *crd.Definition {
	t.Helper()
	var listed []string
	for i, version := range versions {
		name, spec, _ := strings.Cut(version, "=")
		listed = append(listed, fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {properties: {spec: {%s}}}}}",
			name, i == len(versions)-1, spec))
	}
	var made crd.Definition
	require.NoError(t, yaml.UnmarshalStrict([]byte("spec: {versions: ["+strings.Join(listed, ", ")+"]}"), &made))
	return &made
}

func TestLacksNamesVersionsAndFields(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ have, want, lacks string }{
		"Same":          {"v1=properties: {a: {}}", "v1=properties: {a: {}}", "[]"},
		"HasMore":       {"v1=properties: {a: {}, b: {}}", "v1=properties: {a: {}}", "[]"},
		"Field":         {"v1=properties: {a: {}}", "v1=properties: {a: {}, b: {properties: {c: {}}}}", "[spec.b]"},
		"FieldOfItems":  {"v1=items: {}", "v1=items: {properties: {a: {}}}", "[spec[].a]"},
		"FieldOfAMap":   {"v1=additionalProperties: {}", "v1=additionalProperties: {properties: {a: {}}}", "[spec.*.a]"},
		"KeepsAnyway":   {"v1=x-kubernetes-preserve-unknown-fields: true", "v1=properties: {a: {}}", "[]"},
		"KeepsNoLonger": {"v1=properties: {a: {}}", "v1=x-kubernetes-preserve-unknown-fields: true", "[spec.*]"},
		"Version":       {"v1beta1=", "v1=", "[version v1]"},
	} {
		require.Equal(t, c.lacks, fmt.Sprint(crd.Lacks(definition(t, c.have), definition(t, c.want))), name)
	}
}

func TestLostFieldsAreThoseInUse(t *testing.T) {
	t.Parallel()
	const live = "v1=properties: {a: {}, b: {default: 5}, list: {items: {properties: {name: {}, c: {}}}}}"
	for name, c := range map[string]struct {
		wanted     []string
		spec, lost string
	}{
		"Unchanged":         {[]string{live}, "{a: 1, b: 2}", "[]"},
		"DroppedButUnused":  {[]string{"v1=properties: {a: {}}"}, "{a: 1}", "[]"},
		"InUse":             {[]string{"v1=properties: {b: {}}"}, "{a: 1, b: 2}", "[spec.a]"},
		"OnlyItsDefault":    {[]string{"v1=properties: {a: {}}"}, "{a: 1, b: 5}", "[]"},
		"NotItsDefault":     {[]string{"v1=properties: {a: {}}"}, "{a: 1, b: 6}", "[spec.b]"},
		"InAList":           {[]string{"v1=properties: {list: {items: {properties: {name: {}}}}}"}, "{list: [{name: x, c: 1}]}", "[spec.list[x].c]"},
		"InTheStorageForm":  {[]string{live, "v2=properties: {b: {}}"}, "{a: 1}", "[spec.a]"},
		"UnknownFieldsStay": {[]string{"v1=x-kubernetes-preserve-unknown-fields: true"}, "{a: 1}", "[]"},
	} {
		pruner, err := crd.NewPruner(definition(t, live), definition(t, c.wanted...))
		require.NoError(t, err, name)
		var object map[string]any
		require.NoError(t, kyaml.Unmarshal([]byte("{kind: Widget, metadata: {name: a}, spec: "+c.spec+"}"), &object))
		require.Equal(t, c.lost, fmt.Sprint(pruner.Lost(object)), name)
		require.Equal(t, name != "Unchanged" && name != "UnknownFieldsStay", pruner.MayPrune(), name)
	}
}

func TestVersionThatAnEarlierStepStoresCountsAsStored(t *testing.T) {
	t.Parallel()
	first := crd.Applied(nil, definition(t, "v1="))
	second := crd.Applied(first, definition(t, "v1=", "v2="))
	require.Empty(t, crd.DroppedVersions(first, second))
	require.Equal(t, []string{"v1", "v2"}, crd.DroppedVersions(second, definition(t, "v3=")))
}

func TestOwnerIsNamed(t *testing.T) {
	t.Parallel()
	const helm = "labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-namespace: ops, meta.helm.sh/release-name: "
	for metadata, owner := range map[string]string{
		"":                      "",
		helm + "ours}":          "",
		helm + "karpenter-crd}": "Helm release karpenter-crd in namespace ops",
		"annotations: {argocd.argoproj.io/tracking-id: 'crds:a/b:c'}": "Argo CD application crds",
		"labels: {kustomize.toolkit.fluxcd.io/name: infra}":           "Flux Kustomization infra",
		"labels: {addonmanager.kubernetes.io/mode: Reconcile}":        "the platform's add-on manager",
		"labels: {app.kubernetes.io/managed-by: eks}":                 "eks",
	} {
		var live crd.Definition
		require.NoError(t, yaml.UnmarshalStrict([]byte("{spec: {group: karpenter.sh}, metadata: {"+metadata+"}}"), &live))
		require.Equal(t, owner, crd.Owner(&live, component.Release{Name: "ours", Namespace: "ops"}, false))
		if metadata == "" {
			require.Equal(t, "EKS Auto Mode", crd.Owner(&live, component.Release{}, true))
		}
	}
}
