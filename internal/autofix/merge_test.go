package autofix_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/autofix"
)

func lines(each ...string) string { return strings.Join(each, "\n") }

func TestMergeYAMLKeepsCommentsLayoutAndEntries(t *testing.T) {
	t.Parallel()
	const selector, toleration = "nodeSelector:\n  pool: system\n", "tolerations:\n- key: b\n  operator: Exists\n"
	for name, test := range map[string]struct{ base, over, want string }{
		"nothing yet":   {"", selector, selector},
		"only comments": {"# Ours.\n", selector, "# Ours.\n" + selector},
		"new key": {
			lines("---", "# Two.", "replicas:    2 # HA", "", "# The end.", ""), selector,
			lines("---", "# Two.", "replicas:    2 # HA", "nodeSelector:", "  pool: system", "", "# The end.", ""),
		},
		"indented document": {"\n    replicas: 2\n  ", selector, "\n    replicas: 2\n    nodeSelector:\n      pool: system\n  "},
		"into a map": {
			lines("nodeSelector:", "    os:   'linux'", "", "# Two.", "replicas: 2"), selector,
			lines("nodeSelector:", "    os:   'linux'", "    pool: system", "", "# Two.", "replicas: 2"),
		},
		"another value":  {lines("nodeSelector:", "  # Why.", "  pool: apps # Ours."), selector, lines("nodeSelector:", "  # Why.", "  pool: system # Ours.")},
		"the same value": {"nodeSelector: {pool:   'system'}", selector, "nodeSelector: {pool:   'system'}"},
		"one-line map":   {"nodeSelector: {os: linux} # Ours.", selector, "nodeSelector: {os: linux, pool: system} # Ours."},
		"empty map":      {"nodeSelector: {} # Ours.", selector, "nodeSelector: # Ours.\n  pool: system"},
		"null":           {"nodeSelector:\nreplicas: 2", selector, selector + "replicas: 2"},
		"JSON":           {"{\n  \"replicas\": 2\n}\n", selector, "\"replicas\": 2\n" + selector},
		"into a list": {
			lines("tolerations:", "    # Ours.", "    - {key: a}", "replicas: 2"), toleration,
			lines("tolerations:", "    # Ours.", "    - {key: a}", "    - key: b", "      operator: Exists", "replicas: 2"),
		},
		"entry that is there": {"tolerations: [{operator: Exists, key: b}]", toleration, "tolerations: [{operator: Exists, key: b}]"},
		"one-line list":       {"tolerations: [{key: a}]", toleration, "tolerations: [{key: a}, {key: b, operator: Exists}]"},
		"list over lines": {
			lines("tolerations: [", "  {key: a}, # Ours.", "]", "replicas: 2"), toleration,
			lines("tolerations:", "- {key: a} # Ours.", "- key: b", "  operator: Exists", "replicas: 2"),
		},
		"entry of the same name": {
			"env:\n- {name: A, value: a}\n- {name: B, value: b}", "env: [{name: A, value: c}]", "env:\n- {name: A, value: c}\n- {name: B, value: b}",
		},
		"strings that look like more": {"a: 1", "b: \"yes\"\nc: \"010\"\nd: 'x: y'", "a: 1\nb: \"yes\"\nc: \"010\"\nd: 'x: y'"},
		"alias that gets the same": {
			"a: &all\n- key: a\nb: *all", "a: [{key: b}]\nb: [{key: b}]", "a: &all\n- key: a\n- {key: b}\nb: *all",
		},
		"alias that gets its own":   {"a: &all {x: 1}\nb: *all", "b: {z: 2}", "a: &all {x: 1}\nb: {x: 1, z: 2}"},
		"block scalar at the end":   {"a: 1\n# Ours.\nb: |\n  text\n  # more", "c: 2", "a: 1\n# Ours.\nb: |\n  text\n  # more\nc: 2"},
		"comments of the other one": {"a:\n  b: 1", "# First.\na:\n  # Second.\n  b: 1\n  c: 2 # Third.", "# First.\na:\n  # Second.\n  b: 1\n  c: 2 # Third."},
	} {
		merged, err := autofix.MergeYAML(test.base, test.over)
		if assert.NoError(t, err, name) {
			assert.Equal(t, test.want, merged, name)
		}
	}
}

func TestMergeYAMLRefusesWhatItWouldSpoil(t *testing.T) {
	t.Parallel()
	multiplied := "l0: &l0 " + strings.Repeat("a", 1000) + "\n"
	for level := range 9 {
		multiplied += fmt.Sprintf("l%d: &l%[1]d [%s]\n", level+1, strings.Repeat(fmt.Sprintf("*l%d,", level), 10))
	}
	for _, test := range []struct{ base, over, want string }{
		{"a: [", "b: 1", "not one valid YAML mapping"},
		{"- a", "b: 1", "not one valid YAML mapping"},
		{"a: 1\na: 2", "b: 1", "not one valid YAML mapping"},
		{"a: 1\n---\nc: 2", "b: 1", "not one valid YAML mapping"},
		{multiplied, "b: 1", "not one valid YAML mapping"},
		{"a: &all {x: 1}\nb: *all", "a: {z: 2}", "shares a YAML anchor"},
		{"command: [sh, -c, a]", "command: [sh, -c, b]", "order may matter"},
	} {
		_, err := autofix.MergeYAML(test.base, test.over)
		require.ErrorContains(t, err, test.want, test.base)
	}
}
