package autofix_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/autofix"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestAdditionsKeepWhatStoredValuesHave(t *testing.T) {
	t.Parallel()
	added := values.Tree{"nodeSelector": values.Tree{"pool": "system"}, "tolerations": []any{values.Tree{"key": "new"}}}
	for name, test := range map[string]struct{ before, after string }{
		"no text": {"", lines("nodeSelector:", "  pool: system", "tolerations+:", "- key: new", "")},
		"a list that adds": {
			lines("# Ours.", "tolerations+:", "  - key: ${env:TEAM} # Theirs.", "nodeSelector:", "  a: $${b}"),
			lines("# Ours.", "tolerations+:", "  - key: ${env:TEAM} # Theirs.", "  - key: new",
				"nodeSelector:", "  a: $${b}", "  pool: system"),
		},
		"a list that replaces": {
			lines("nodeSelector: {pool: apps}", `tolerations: [{key: "${clusterName}"}]`),
			lines("nodeSelector: {pool: system}", `tolerations: [{key: "${clusterName}"}, {key: new}]`),
		},
		"a list that is removed": {
			lines("tolerations: null"), lines("tolerations:", "- key: new", "nodeSelector:", "  pool: system"),
		},
	} {
		over, err := yaml.Marshal(autofix.AsAdditions(test.before, added))
		require.NoError(t, err)
		merged, err := autofix.MergeStored(test.before, string(over))
		require.NoError(t, err, name)
		require.Equal(t, test.after, merged, name)
	}
	_, err := autofix.MergeStored("a: [", "b: 1")
	require.EqualError(t, err, "The stored text is not one valid YAML mapping.")
}

func TestFixWorksOnStoredValues(t *testing.T) {
	t.Parallel()
	const noFix = ""
	for name, test := range map[string]struct{ before, after string }{
		"rename": {lines("# Two.", "replcas:   2 # HA"), lines("# Two.", "replicas:   2 # HA")},
		"move, with a reference": {
			lines("controller:", "  # Ours.", "  logLevel: ${env:LEVEL}"), lines("# Ours.", "logLevel: ${env:LEVEL}"),
		},
		"rename a list that adds": {lines("toleratons+:", "- key: a"), lines("tolerations+:", "- key: a")},
		"move a list that adds": {
			lines("controller:", "  tolerations+:", "  - key: a"), lines("tolerations+:", "- key: a"),
		},
		"a field of an object": {
			lines("tolerations+:", "- key: a", "  efect: NoSchedule"),
			lines("tolerations+:", "- key: a", "  effect: NoSchedule"),
		},
		"add to the list below":        {lines("tolerations: # Ours.", "- key: a"), lines("tolerations+: # Ours.", "- key: a")},
		"the list is replaced already": {lines("toleratons+:", "- key: a", "tolerations: []"), noFix},
		"the list is added to already": {lines("tolerations+: []", "toleratons:", "- key: a"), noFix},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stored := map[component.Name][]values.Stored{component.NA: {{Origin: values.Cluster, Text: test.before}}}
			findings := suggestionsFor(t, check.Draft{Stored: stored})
			require.NotEmpty(t, findings)
			fixed, ok := autofix.Apply(test.before, record, findings[0])
			require.Equal(t, test.after, fixed, "%+v", findings[0])
			require.Equal(t, test.after != noFix, ok)

			findings[0].Set = "base"
			_, ok = autofix.Apply(test.before, record, findings[0])
			require.False(t, ok, "the same finding in a value set is not the cluster's to fix")
		})
	}
}
