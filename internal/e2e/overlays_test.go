package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

var sampleOverlays = schema.GroupVersionResource{Group: "samples.cloudpilot-console.example", Version: "v1alpha1", Resource: "nodeoverlays"}

func overlayObject(resource schema.GroupVersionResource, name string, spec object) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: object{
		"apiVersion": resource.GroupVersion().String(), "kind": overlay.Kind, "metadata": object{"name": name}, "spec": spec,
	}}
}

func pricedAt(price string) object { return object{"requirements": []any{}, "price": price} }

func (s *scene) putOverlay(name string, spec object) {
	s.tb.Helper()
	s.console.Call(http.MethodPut, "/clusters/"+s.id+"/node-overlays/"+name, object{"spec": spec}).Expect(http.StatusOK)
}

func (s *scene) deleteOverlay(name string) {
	s.tb.Helper()
	s.console.Call(http.MethodDelete, "/clusters/"+s.id+"/node-overlays/"+name, nil).Expect(http.StatusOK)
}

// liveOverlays returns the spec of each overlay in the cluster.
func (s *scene) liveOverlays() object {
	s.tb.Helper()
	list, err := s.cluster.Dynamic.Resource(sampleOverlays).List(s.tb.Context(), metav1.ListOptions{})
	require.NoError(s.tb, err)
	specs := object{}
	for _, item := range list.Items {
		specs[item.GetName()] = item.Object["spec"]
	}
	return specs
}

// forbidOverlay returns once a policy refuses this name, which only a dry run can find out.
func (s *scene) forbidOverlay(name string) {
	s.tb.Helper()
	policy := fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: overlays}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [%s], apiVersions: ["*"], operations: [CREATE], resources: [nodeoverlays]}]}
  validations: [{expression: 'object.metadata.name != %q', message: not in this cluster}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: overlays}
spec: {policyName: overlays, validationActions: [Deny]}
`, sampleOverlays.Group, name)
	require.NoError(s.tb, os.WriteFile(filepath.Join(s.home, "policy.yaml"), []byte(policy), 0o600))
	s.tool("kubectl", "create", "--filename", "policy.yaml")
	require.Eventually(s.tb, func() bool {
		dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
		_, err := s.cluster.Dynamic.Resource(sampleOverlays).Create(s.tb.Context(), overlayObject(sampleOverlays, name, pricedAt("1")), dryRun)
		return err != nil && strings.Contains(err.Error(), "not in this cluster")
	}, patience, 50*time.Millisecond)
}

func TestOverlaysAreAppliedAndOnlyOursArePruned(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	gate := func() any { return dig(s.values(naRelease), "settings", "featureGates", "nodeOverlay") }
	devices := object{"requirements": []any{}, "capacity": object{"example.com/device": int64(2)}}
	s.putOverlay("discount", pricedAt("0.25"))
	s.putOverlay("devices", devices)

	s.save(object{"targetRelease": "0.7.0"})
	s.unchangedBy(func() { s.run(installNA).fails("has no NodeOverlay CRD", "Nothing was changed") })
	s.publishPreflightChart("0.1.0", map[string]string{"crds/overlays.yaml": `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodeoverlays.example.com}
spec: {group: example.com, names: {kind: NodeOverlay}, versions: [{name: v1, storage: true}]}
`})
	s.save(object{"targetRelease": "0.1.0"})
	s.unchangedBy(func() { s.run(installNA).fails("has no NodeOverlay feature gate", "Nothing was changed") })

	s.save(object{"targetRelease": "0.9.0", "preRunCommand": naValues("settings: {featureGates: {nodeOverlay: false}}")})
	s.run(installNA).succeeds("Applied: devices, discount")
	require.Equal(t, object{"discount": pricedAt("0.25"), "devices": devices}, s.liveOverlays())
	require.Equal(t, true, gate(), "an explicit argument wins over Pre Run")
	require.False(t, s.record().PendingChanges)

	_, err := s.cluster.Dynamic.Resource(sampleOverlays).Create(t.Context(), overlayObject(sampleOverlays, "theirs", pricedAt("9")), metav1.CreateOptions{})
	require.NoError(t, err)
	s.putOverlay("theirs", pricedAt("1"))
	s.unchangedBy(func() { s.run(upgrade).fails("NodeOverlay theirs is in the cluster already", "kubectl label") })
	s.deleteOverlay("theirs")

	s.forbidOverlay("costly")
	s.putOverlay("costly", pricedAt("1"))
	s.unchangedBy(func() { s.run(upgrade).fails("Kubernetes refuses the NodeOverlays", "not in this cluster") })
	s.deleteOverlay("costly")
	require.False(t, s.record().PendingChanges, "the overlays are as they were applied")

	adjusted := object{"requirements": []any{}, "priceAdjustment": "-10%"}
	s.putOverlay("discount", adjusted)
	require.True(t, s.record().PendingChanges)
	s.deleteOverlay("devices")
	s.unchangedBy(func() {
		s.run(upgrade, planOnly).succeeds("NodeOverlays to delete: devices\n", "@@ NodeOverlay/discount\n", `-    price: "0.25"`, "+    priceAdjustment: -10%", "-NodeOverlay/devices:")
	})
	require.True(t, s.record().PendingChanges, "a plan applies nothing")

	s.run(upgrade).succeeds("Deleted: devices\n")
	require.Equal(t, object{"discount": adjusted, "theirs": pricedAt("9")}, s.liveOverlays())

	s.deleteOverlay("discount")
	require.True(t, s.record().PendingChanges)
	s.run(upgrade).succeeds("Deleted: discount\n")
	require.Equal(t, object{"theirs": pricedAt("9")}, s.liveOverlays())
	require.Equal(t, false, gate(), "with no overlays, Pre Run decides")
	require.False(t, s.record().PendingChanges)
}

// overlayDice makes overlays that are valid, but for a part now and then that is just past a rule.
type overlayDice struct{ *rand.Rand }

func (d overlayDice) pick(valid, doubtful []any) any {
	if d.IntN(10) == 0 {
		valid = doubtful
	}
	return valid[d.IntN(len(valid))]
}

// number strings together the pieces of a price or a quantity, in any combination.
func (d overlayDice) number(units ...string) (text string) {
	for _, pieces := range [][]string{{"", "+", "-"}, {"", "0", "7", "99", "100", "101"}, {"", "", ".", ".0", ".5"}, append(units, "")} {
		text += pieces[d.IntN(len(pieces))]
	}
	return text
}

func (d overlayDice) requirement() object {
	longDomain := strings.Repeat("a.", 126) + "a/"
	requirement := object{
		"key": d.pick(
			[]any{"team", "example.com/Pool_1", "karpenter.sh/nodepool", "karpenter.sh/capacity-type", "kubernetes.io/arch", longDomain + strings.Repeat("b", 62)},
			[]any{"", "a/b/c", "Example.com/a", "a-", "kubernetes.io/hostname", "karpenter.sh/x", "mykarpenter.sh/x", "karpenter.sh", longDomain + strings.Repeat("b", 63), 1}),
		"operator": d.pick([]any{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte"}, []any{"in", "Equals", "", nil}),
	}
	valid := []any{[]any{"0"}, []any{"16"}, []any{"007"}}
	if requirement["operator"] == "In" || requirement["operator"] == "NotIn" {
		valid = append(valid, []any{"spot", "on-demand"}, []any{"spot", ""})
	}
	requirement["values"] = d.pick(valid, []any{
		nil, []any{}, []any{"-1"}, []any{"1.5"}, []any{"1", "2"}, []any{"9223372036854775808"}, []any{"a b"}, []any{4}, []any{nil}, []any{"spot", nil}, "spot",
	})
	if d.IntN(50) == 0 {
		requirement["minValues"] = 1
	}
	return requirement
}

func (d overlayDice) spec() object {
	requirements := []any{}
	for range d.IntN(3) {
		requirements = append(requirements, d.requirement())
	}
	exists := []any{object{"key": "team", "operator": "Exists"}}
	spec := object{"requirements": d.pick([]any{requirements}, []any{nil, object{}, []any{nil}, slices.Repeat(exists, 100), slices.Repeat(exists, 101)})}
	prices := d.IntN(12)
	if prices < 4 {
		spec["price"] = d.pick([]any{"0", "0.25", "12", d.number()}, []any{1, 0.5, "", "1\n", "1e3"})
	}
	if prices >= 3 && prices < 10 {
		spec["priceAdjustment"] = d.pick([]any{"-15%", "+.5", "-100%", d.number("%"), d.number("%")}, []any{-1, "", "-100.0%", "-.5%", "+1 %"})
	}
	if d.IntN(2) == 0 {
		name := d.pick([]any{"example.com/device", "hugepages-2Mi"}, []any{"cpu", "memory", "ephemeral-storage", "pods", "a b"}).(string)
		spec["capacity"] = object{name: d.pick([]any{2, -1, "2Gi", d.number("m", "Ki", "K", "e3", "e", "gi")}, []any{1.5, true, "", "two", []any{}})}
	}
	if d.IntN(2) == 0 {
		spec["weight"] = d.pick([]any{1, 50, 10_000}, []any{0, -1, 10_001, 1.5, "1", 1 << 32})
	}
	return spec
}

// installRealOverlayCRD returns the CRD as a release would hold it, and the cluster's client for its objects.
func installRealOverlayCRD(t *testing.T) (*overlay.Definition, func(context.Context, string, object) error) {
	t.Helper()
	const path = "../../../shared/data/karpenter.sh_nodeoverlays.yaml"
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("optional: Karpenter's CRD is not at " + path)
	}
	require.NoError(t, err)
	var crd struct {
		Spec struct{ Versions []struct{ Schema object } }
	}
	require.NoError(t, yaml.Unmarshal(text, &crd))
	specSchema, err := json.Marshal(dig(crd.Spec.Versions[0].Schema, "openAPIV3Schema", "properties", "spec"))
	require.NoError(t, err)

	testtool.Path(t, "kubectl")
	s := &scene{tb: t, home: t.TempDir(), bin: t.TempDir(), cluster: borrowCluster(t)}
	require.NoError(t, os.WriteFile(filepath.Join(s.home, "crd.yaml"), text, 0o600))
	s.tool("kubectl", "create", "--filename", "crd.yaml")
	s.tool("kubectl", "wait", "--for", "condition=Established", "--filename", "crd.yaml", "--timeout", patience.String())
	resource := schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1alpha1", Resource: "nodeoverlays"}
	return &overlay.Definition{SpecSchema: specSchema}, func(ctx context.Context, name string, spec object) error {
		options := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict}
		_, err := s.cluster.Dynamic.Resource(resource).Create(ctx, overlayObject(resource, name, spec), options)
		return err
	}
}

func TestOverlaysThatWeAcceptAreAdmittedWithTheRealCRD(t *testing.T) {
	t.Parallel()
	crd, admit := installRealOverlayCRD(t)
	dice := overlayDice{rand.New(rand.NewPCG(1, 2))}
	const total = 600
	var accepted, refused int
	for range total {
		name, written := dice.pick([]any{"a", "spot-1.eu"}, []any{"a", "Spot", "a_b", strings.Repeat("a", 254)}).(string), dice.spec()
		text, err := json.Marshal(written)
		require.NoError(t, err)
		spec, parseErr := overlay.ParseSpec(text)
		accepts := func(crd *overlay.Definition) bool {
			return parseErr == nil && !slices.ContainsFunc(overlay.Check(name, spec, values.AWS, crd), check.Finding.IsError)
		}
		assert.Equal(t, accepts(nil), accepts(crd), "the built-in rules alone decide as they do with the CRD: %s", text)

		if err := admit(t.Context(), name, written); err != nil {
			require.True(t, apierrors.IsInvalid(err) || apierrors.IsBadRequest(err), err)
			assert.False(t, accepts(crd), "we accept %s, and the API server says: %v", text, err)
			refused++
		} else if accepts(crd) {
			// A run sends our own writing of it.
			manifest, err := overlay.Set{name: spec}.Manifest(overlay.KarpenterAPIVersion, true)
			require.NoError(t, err)
			var sent struct{ Spec object }
			require.NoError(t, yaml.Unmarshal(manifest, &sent))
			assert.NoError(t, admit(t.Context(), name, sent.Spec), "%s", manifest)
			accepted++
		}
	}
	t.Logf("Of %d, both accept %d and both refuse %d. We alone refuse the rest.", total, accepted, refused)
	require.Greater(t, min(accepted, refused), total/5, "the overlays should fall on both sides")
}

func TestTheOverlaysPageInTheBrowser(t *testing.T) {
	t.Parallel()
	findBrowser(t).run(apptest.Start(t, apptest.Config{}), "overlays.js")
}
