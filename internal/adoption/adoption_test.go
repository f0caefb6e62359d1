package adoption_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/adoption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart/charttest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

var awkward = []string{
	"", "a", "$", "${", "$${", "${clusterName}", "${env:HOME}", "}", "{{ .Release.Name }}", "yes", "null", "~", "1.10", "012", "True", "1Gi",
	": ", " #", "- ", "\n", "\r\n", "\t", " ", "'", `"`, `\`, "*", "&", "!", "<<", "---", "\u00a0", "\ufeff", "\u2028", "\u0085",
	"\x00", "\x1b", "é", strings.Repeat("word ", 30),
}

func randomText(random *rand.Rand) (text string) {
	for range 1 + random.IntN(3) {
		text += awkward[random.IntN(len(awkward))]
	}
	return text
}

func randomValue(random *rand.Rand, depth int) any {
	switch random.IntN(3 + 2*depth) {
	case 0:
		return []any{nil, true, 0.075, 2.0, 123456789012.0, values.Tree{}, []any{}}[random.IntN(7)]
	case 1, 2:
		return randomText(random)
	case 3:
		return []any{randomValue(random, depth-1), randomValue(random, depth-1)}
	}
	return values.Tree{randomText(random): randomValue(random, depth-1), "b": randomValue(random, depth-1)}
}

func TestStoredTextGivesARunTheLiveValues(t *testing.T) {
	t.Parallel()
	chart, err := helmchart.Load(charttest.Of(t, "nodes", "1.0.0", nil))
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		live := values.Tree{"a": randomValue(random, 2)}
		text, err := adoption.Text(t.Context(), plan.Adoptee{}, live)
		require.NoError(t, err)
		resolved, findings := check.Resolve(t.Context(), check.Values{
			Component: component.NA, Stored: plan.Component{Name: component.NA, Values: text}.Stored(),
			Charts: []check.Layered{{Chart: check.Chart{Chart: chart}}},
		})
		require.NotNil(t, resolved, "%q\n%v", text, findings)
		require.Equal(t, live, resolved[0].Written, "%q", text)
	}
}

func TestValuesThatCannotBeStoredAreRefused(t *testing.T) {
	t.Parallel()
	for says, live := range map[string]values.Tree{
		"too large to store":       {"a": strings.Repeat("x", values.MaxStoredBytes)},
		"8000 keys and list items": {"a": slices.Repeat([]any{1.0}, 9000)},
		"key that ends in +":       {"a": []any{values.Tree{"c++": true}}},
	} {
		_, err := adoption.Text(t.Context(), plan.Adoptee{}, live)
		require.ErrorContains(t, err, says)
	}
}

func TestLargeNumberBecomesTextOnlyWhereTheManifestHasItInText(t *testing.T) {
	t.Parallel()
	const account = 123456789012.0
	for manifest, want := range map[string]any{
		"value: \"123456789012\"\n":                       "123456789012",
		"role: arn:aws:iam::123456789012:role":            "123456789012",
		"{user: 123456789012, range: \"123456789012/1\"}": account,
		"memory: 123456789012\n":                          account,
		"value: \"1.23456789012e+11\"\n":                  account,
		"value: \"91234567890129\"\n":                     account,
	} {
		live := values.Tree{"list": []any{account}, "replicas": 2.0}
		kept := adoption.KeepNumbers(live, manifest+"replicas: \"2\"\n")
		require.Equal(t, values.Tree{"list": []any{want}, "replicas": 2.0}, kept, manifest)
		require.True(t, adoption.Same(live, kept))
	}
	require.False(t, adoption.Same(values.Tree{"a": 2.0}, values.Tree{"a": "2"}))
}
