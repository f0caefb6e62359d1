package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	sampleNodePools  = "nodepools.samples.cloudpilot-console.example"
	allowVersionJump = "CLOUDPILOT_ALLOW_VERSION_JUMP=true"
)

// widgets returns a CRD whose versions all have these integer fields. The last version is the one that is stored.
func widgets(versions, fields, more string) string {
	var properties, listed []string
	for field := range strings.FieldsSeq(fields) {
		properties = append(properties, field+": {type: integer}")
	}
	names := strings.Fields(versions)
	for i, version := range names {
		listed = append(listed, fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: "+
			"{type: object, properties: {spec: {type: object, properties: {%s}}}}}}", version, i == len(names)-1, strings.Join(properties, ", ")))
	}
	return fmt.Sprintf("apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.com}\n"+
		"spec: {group: example.com, names: {kind: Widget, plural: widgets}, scope: Cluster, versions: [%s], %s}\n", strings.Join(listed, ", "), more)
}

// publishWithCRD publishes a chart that has a CRD in one of its folders.
func (s *scene) publishWithCRD(version, folder, definition string) {
	s.tb.Helper()
	s.publishPreflightChart(version, map[string]string{
		"templates/settings.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: tiny}}", folder + "/widgets.yaml": definition,
	})
}

func TestDowngradeKeepsTheNewerCRDsAndTheirFields(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.run(installNA).succeeds()
	s.apply("{apiVersion: samples.cloudpilot-console.example/v1alpha1, kind: NodePool, metadata: {name: spot}, spec: {expireAfter: 720h}}")
	s.save(object{"targetRelease": "0.8.1"})
	s.requireConditions("ahead")
	const kept = "These CRDs are newer than the chart's, and stay as they are: nodeoverlays.samples.cloudpilot-console.example, " + sampleNodePools

	s.run(upgrade, allowVersionJump).succeeds("Downgrade Node Autoscaler from 0.19.0 to 0.18.1", kept)
	s.run(upgrade).succeeds("Reapply", kept)
	s.run(upgrade, "CLOUDPILOT_INSTALLER=shell").succeeds("are not applied, since the cluster has had newer ones")
	// With the release, Helm's memory of the newer chart is gone.
	s.run(uninstall).succeeds()
	s.run(installNA).succeeds("stay as they are: " + sampleNodePools)

	require.Equal(t, "720h", s.liveField("nodepool/spot", ".spec.expireAfter"))
}

func TestUpgradeWhoseCRDWouldLoseDataOrNotWorkIsRefused(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.publishWithCRD("1.0.0", "crds", widgets("v1beta1", "size weight", ""))
	s.run(installNA).succeeds()
	s.apply("{apiVersion: example.com/v1beta1, kind: Widget, metadata: {name: first}, spec: {size: 3}}")
	const webhook = "conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], " +
		"clientConfig: {service: {namespace: kube-system, name: converter}}}}"
	refused := func(words ...string) {
		t.Helper()
		s.run(upgrade, "CLOUDPILOT_NA_HELM_VALUES=a: b").fails(append(words, "CRD widgets.example.com", "Nothing was changed")...).omits("with the values")
	}

	s.unchangedBy(func() {
		s.publishWithCRD("1.1.0", "crds", widgets("v1beta1", "weight", ""))
		refused("would prune fields that are in use: spec.size (Widget/first)")
		s.publishWithCRD("1.1.1", "crds", widgets("v1beta1 v1", "size", webhook))
		refused("Service kube-system/converter")
		s.publishWithCRD("1.1.2", "crds", widgets("v1beta1 v1", "size", ""))
		s.run(upgrade, planOnly).succeeds("@@ CustomResourceDefinition/widgets.example.com", "-                weight:", "+    - name: v1\n")
		s.publishWithCRD("1.2.0", "crds", widgets("v1", "size", ""))
		refused("would drop version v1beta1, which is still stored", "The last chart version that can be reached is 1.1.2")
	})

	s.save(object{"targetRelease": "1.1.2"})
	s.run(upgrade).succeeds()
	require.Equal(t, "3", s.liveField("widgets.v1.example.com/first", ".spec.size"))
}

func TestCRDAmongTheTemplatesIsGuardedToo(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.publishWithCRD("1.0.0", "templates", widgets("v1", "size weight", ""))
	s.run(installNA).succeeds()
	s.tool("kubectl", "wait", "--for", "condition=established", "crd/widgets.example.com")
	s.apply("{apiVersion: example.com/v1, kind: Widget, metadata: {name: first}, spec: {size: 3}}")

	s.unchangedBy(func() {
		s.publishWithCRD("1.0.1", "templates", widgets("v1", "weight", ""))
		s.run(upgrade).fails("would prune fields that are in use: spec.size")
		s.publishWithCRD("1.0.2", "templates", "")
		s.run(upgrade).fails("Helm would delete it with Widget/first")
	})
}

func TestCRDsOfAnotherOwnerAreNamedAndCanBeLeftAlone(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.publishWithCRD("1.0.0", "crds", widgets("v1", "size", ""))
	s.save(object{"manageCRDs": false})
	s.unchangedBy(func() {
		s.run(installNA).fails("CRD widgets.example.com is not in the cluster", "manageCRDs is false")
		s.run(installNA, "CLOUDPILOT_INSTALLER=shell").fails("The shell installer cannot check CRDs")
	})

	s.apply(widgets("v1", "size spare", ""))
	s.tool("kubectl", "annotate", "crd/widgets.example.com", "meta.helm.sh/release-name=karpenter-crd", "meta.helm.sh/release-namespace=kube-system")
	before := s.liveField("crd/widgets.example.com", ".spec")
	s.run(installNA).succeeds().omits("Apply the CRDs", "belongs to")
	require.Equal(t, before, s.liveField("crd/widgets.example.com", ".spec"))

	s.publishWithCRD("1.1.0", "crds", widgets("v1", "size weight", ""))
	s.unchangedBy(func() { s.run(upgrade).fails("CRD widgets.example.com is too old: it lacks spec.weight") })
	s.save(object{"manageCRDs": nil})
	s.run(upgrade).succeeds("warning: CRD widgets.example.com belongs to Helm release karpenter-crd in namespace kube-system")
}
