package adoption_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/adoption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestValuesThatCannotBeStoredAreRefused(t *testing.T) {
	t.Parallel()
	for says, live := range map[string]values.Tree{
		"too large to store": {"a": strings.Repeat("x", values.MaxStoredBytes)},
		"key that ends in +": {"a": []any{values.Tree{"c++": true}}},
	} {
		_, err := adoption.Text(plan.Adoptee{}, live)
		require.ErrorContains(t, err, says)
	}
}

func TestLargeNumberBecomesTextOnlyWhereTheManifestHasItInText(t *testing.T) {
	t.Parallel()
	const account = 123456789012.0
	for manifest, want := range map[string]any{
		"value: \"123456789012\"\n":            "123456789012",
		"role: arn:aws:iam::123456789012:role": "123456789012",
		"memory: 123456789012\n":               account,
		"value: \"1.23456789012e+11\"\n":       account,
		"value: \"91234567890129\"\n":          account,
	} {
		live := values.Tree{"list": []any{account}, "replicas": 2.0}
		kept := adoption.KeepNumbers(live, manifest+"replicas: \"2\"\n")
		require.Equal(t, values.Tree{"list": []any{want}, "replicas": 2.0}, kept, manifest)
		require.True(t, adoption.Same(live, kept))
	}
	require.False(t, adoption.Same(values.Tree{"a": 2.0}, values.Tree{"a": "2"}))
}
