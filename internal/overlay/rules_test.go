package overlay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// parse reads the fields of a spec in flow style. Unless they start with requirements, it matches everything.
func parse(fields string) (overlay.Spec, error) {
	if !strings.HasPrefix(fields, "requirements") {
		fields = "requirements: [], " + fields
	}
	converted, err := overlay.ToJSON([]byte("{" + fields + "}"))
	if err != nil {
		return overlay.Spec{}, err
	}
	return overlay.ParseSpec(converted)
}

func specOf(t *testing.T, fields string) overlay.Spec {
	t.Helper()
	spec, err := parse(fields)
	require.NoError(t, err, fields)
	return spec
}

func when(key, operator string, given ...string) string {
	quoted := make([]string, len(given))
	for i, value := range given {
		quoted[i] = fmt.Sprintf("%q", value)
	}
	return fmt.Sprintf("requirements: [{key: %q, operator: %s, values: [%s]}]", key, operator, strings.Join(quoted, ", "))
}

const (
	capacityType = "karpenter.sh/capacity-type"
	zone         = "topology.kubernetes.io/zone"
	first        = "spec.requirements[0]"
)

func requireOne(t *testing.T, findings []check.Finding, severity check.Severity, path, fix string) {
	t.Helper()
	require.Len(t, findings, 1, "%s: %s", path, fix)
	require.Equal(t, []any{severity, path}, []any{findings[0].Severity, findings[0].Path})
	require.Contains(t, findings[0].Message, path)
	require.Contains(t, findings[0].Message, fix)
}

func TestValidOverlaysHaveNoFinding(t *testing.T) {
	t.Parallel()
	for _, fields := range []string{
		"", `price: "0"`, `price: "1.25"`, "weight: 1", "weight: 10000", `capacity: {example.com/a: 2, hugepages-2Mi: 1Gi, b: "1.5"}`,
		`priceAdjustment: "+.5"`, `priceAdjustment: "-3"`, `priceAdjustment: "+250%"`, `priceAdjustment: "-99.9%"`, `priceAdjustment: "-100%"`,
		when("a", "Exists"), when("a", "DoesNotExist"), when("a", "Gte", "0"), when("a", "NotIn", ""), when("karpenter.sh/nodepool", "In", "a"),
		when(capacityType, "In", "spot", "other"), when(capacityType, "NotIn", "other"), when("karpenter.k8s.gcp/instance-cpu", "Gt", "4"),
		"requirements: [" + strings.Repeat("{key: a, operator: Exists},", 100) + "]",
	} {
		require.Empty(t, overlay.Check("a-1.b", specOf(t, fields), values.GCP, nil), fields)
	}
}

func TestARefusalNamesTheFieldAndTheFix(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		path, fix string
		specs     []string
	}{
		{"spec.requirements", "write []", []string{"requirements: null"}},
		{"spec.requirements", "100 entries", []string{"requirements: [" + strings.Repeat("{key: a, operator: Exists},", 101) + "]"}},
		{first + ".key", "a label's key", []string{
			when("", "Exists"), when("A.com/b", "Exists"), when("a-", "Exists"), when(strings.Repeat("a", 64), "Exists"),
			when(strings.Repeat("a.", 126)+"a/"+strings.Repeat("b", 63), "Exists"),
		}},
		{first + ".key", "Match on the instance type", []string{when("kubernetes.io/hostname", "Exists")}},
		{first + ".key", "karpenter.sh/nodepool may", []string{when("karpenter.sh/x", "Exists"), when("mykarpenter.sh/x", "Exists")}},
		{first + ".operator", "one of In, NotIn", []string{when("a", "in", "b")}},
		{first + ".values", "at least one", []string{when("a", "In"), when("a", "NotIn")}},
		{first + ".values", "one whole number", []string{when("a", "Gt"), when("a", "Lt", "-1"), when("a", "Gte", "1", "2"), when("a", "Lte", "1.5")}},
		{first + ".values", "on-demand, spot, reserved", []string{when(capacityType, "In", "Spot")}},
		{first + ".values[1]", "a label value", []string{when("a", "In", "b", "c d"), when("a", "In", "b", strings.Repeat("c", 64))}},
		{"spec.price", "no sign", []string{`price: "-1"`, `price: "+1"`, `price: ".5"`, `price: ""`}},
		{"spec.price", "Remove one", []string{`price: "1", priceAdjustment: "+1"`}},
		{"spec.priceAdjustment", "start with + or -", []string{
			`priceAdjustment: "1.2"`, `priceAdjustment: "10%"`, `priceAdjustment: "-.5%"`, `priceAdjustment: "-100.0%"`, `priceAdjustment: "-101%"`,
		}},
		{`spec.capacity["a"]`, "in quotes", []string{"capacity: {a: 1.5}", "capacity: {a: 2GB}", "capacity: {a: null}"}},
		{`spec.capacity["cpu"]`, "only extended resources", []string{"capacity: {cpu: 1}"}},
		{`spec.capacity["a b"]`, "like example.com/device", []string{"capacity: {a b: 1}"}},
		{"spec.weight", "leave it out", []string{"weight: 0", "weight: 10001"}},
	} {
		for _, fields := range c.specs {
			requireOne(t, overlay.Check("a", specOf(t, fields), values.Azure, nil), check.Error, c.path, c.fix)
		}
	}
	requireOne(t, overlay.Check("My_overlay", specOf(t, ""), values.AWS, nil), check.Error, "name", "lower-case")
}

func TestSomeRulesBelongToOneCloud(t *testing.T) {
	t.Parallel()
	efa, own := specOf(t, "capacity: {vpc.amazonaws.com/efa: 1}"), specOf(t, when("karpenter.k8s.gcp/team", "Exists"))
	requireOne(t, overlay.Check("a", efa, values.AWS, nil), check.Error, `spec.capacity["vpc.amazonaws.com/efa"]`, "sets itself")
	requireOne(t, overlay.Check("a", own, values.GCP, nil), check.Error, first+".key", "instance- labels")
	require.Empty(t, overlay.Check("a", efa, values.GCP, nil))
	require.Empty(t, overlay.Check("a", own, values.AWS, nil))
}

func TestWhatHasNoEffectIsOnlyAWarning(t *testing.T) {
	t.Parallel()
	requireOne(t, overlay.Check("a", specOf(t, when("a", "Exists", "b")), values.AWS, nil), check.Warning, first+".values", "is ignored")
	requireOne(t, overlay.Check("a", specOf(t, "capacity: {a: -1}"), values.AWS, nil), check.Warning, `spec.capacity["a"]`, "not subtracted")
	requireOne(t, overlay.Check("a", specOf(t, "capacity: {weight: 1}"), values.AWS, nil), check.Warning, `spec.capacity["weight"]`, "spec.weight")
}

func TestNothingIsConvertedOrPassedOver(t *testing.T) {
	t.Parallel()
	for fields, want := range map[string]string{
		"price: 0.5":           "spec.price has the wrong type (number). Write a string, in quotes.",
		`weight: "5"`:          "Write a whole number",
		"weight: 1.5":          "Write a whole number",
		"requirements: {}":     "Write a list",
		"capacity: [a]":        "Write keys with their values",
		"Weight: 1":            `unknown field "Weight"`,
		"weight: 1, weight: 2": "already set",
		"requirements: [{key: a, operator: Gt, values: [4]}]":       "in quotes",
		"requirements: [{key: a, operator: In, values: [b, null]}]": first + ".values[1] is null",
		"requirements: [{key: a, operator: Exists, minValues: 1}]":  "minValues",
	} {
		_, err := parse(fields)
		require.ErrorContains(t, err, want, fields)
	}
}

// olderCRD has no Gte, Lte or weight, and keeps a domain for itself.
func olderCRD(t *testing.T) *overlay.Definition {
	t.Helper()
	schema, err := overlay.ToJSON([]byte(`
type: object
properties:
  price: {type: string}
  requirements:
    type: array
    items:
      type: object
      properties:
        values: {type: array}
        operator: {enum: [In, NotIn, Exists, DoesNotExist, Gt, Lt]}
        key:
          x-kubernetes-validations:
            - message: cloud.example is reserved
              rule: self == "cloud.example/size" || !self.find("^[^/]+").endsWith("cloud.example")
            - rule: aFunctionOfTheFuture(self)
`))
	require.NoError(t, err)
	return &overlay.Definition{SpecSchema: schema}
}

func TestTheReleasesCRDIsRespected(t *testing.T) {
	t.Parallel()
	crd := olderCRD(t)
	findings := func(fields string) []check.Finding { return overlay.Check("a", specOf(t, fields), values.AWS, crd) }
	require.Empty(t, findings(when("cloud.example/size", "Gt", "4")), "a rule that cannot be compiled is left to the API server")
	requireOne(t, findings(when("a", "Gte", "4")), check.Error, first+".operator", "'Gt', 'Lt'")
	requireOne(t, findings(when("eu.cloud.example/team", "Exists")), check.Error, first+".key", "cloud.example is reserved")
	requireOne(t, findings("weight: 1"), check.Error, "spec.weight", "choose a release")
}
