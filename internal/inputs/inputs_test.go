package inputs

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBlankVariablesCountAsUnset(t *testing.T) {
	t.Parallel()
	parsed, problems := Parse(map[string]string{"ENABLE_NODE_AGENT": " ", "NODE_AGENT_NODE_SELECTOR": "\n", "STORAGE_CLASS": "", "CLOUDPILOT_TIMEOUT": "\r"})
	require.Empty(t, problems)
	require.Equal(t, Options{TimeoutSeconds: 600}, parsed)
}

func TestEachVariableSetsItsOwnOption(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, value string
		want        Options
	}{
		{"ENABLE_NODE_AGENT", "FALSE", Options{EnableNodeAgent: new(false)}},
		{"NODE_AGENT_TRACEFS_ENABLED", "True", Options{Tracefs: new(true)}},
		{"NODE_AGENT_NODE_SELECTOR", `{"example.com/a": "true", "b": ""}`, Options{NodeAgentSelector: map[string]string{"example.com/a": "true", "b": ""}}},
		{"NODE_AGENT_NODE_SELECTOR", `{}`, Options{NodeAgentSelector: map[string]string{}}},
		{"STORAGE_CLASS", "gp3.fast\r", Options{StorageClass: "gp3.fast"}},
		{"SKIP_SC_VERIFICATION", "true\r", Options{SkipBindingMode: true}},
		{"SKIP_SC_VERIFICATION", "false", Options{}},
		{"CLOUDPILOT_PLAN", "TRUE", Options{PlanOnly: true}},
		{"CLOUDPILOT_SKIP_PLACEMENT_CHECK", "true", Options{SkipPlacement: true}},
		{"CLOUDPILOT_ALLOW_STALE", "true", Options{AllowStale: true}},
		{"CLOUDPILOT_ALLOW_VERSION_JUMP", "true", Options{AllowVersionJump: true}},
	} {
		parsed, problems := Parse(map[string]string{c.name: c.value, "CLOUDPILOT_TIMEOUT": "090"})
		require.Empty(t, problems)
		c.want.TimeoutSeconds = 90
		require.Equal(t, c.want, parsed, "%s=%s", c.name, c.value)
	}
}

func TestBadVariableIsRefusedByName(t *testing.T) {
	t.Parallel()
	words := []string{"yes", "no", "1", "0", "on", "t", "flase", `"true"`}
	for name, bad := range map[string][]string{
		"ENABLE_NODE_AGENT": words, "NODE_AGENT_TRACEFS_ENABLED": words, "SKIP_SC_VERIFICATION": words, "CLOUDPILOT_PLAN": words,
		"CLOUDPILOT_SKIP_PLACEMENT_CHECK": words, "CLOUDPILOT_ALLOW_STALE": words, "CLOUDPILOT_ALLOW_VERSION_JUMP": words,
		"CLOUDPILOT_TIMEOUT":       {"0", "-5", "10m", "1.5", "21601", "99999999999999999999"},
		"STORAGE_CLASS":            {"Fast", "a b", "a,b=c", "a\nb", "$(id)"},
		"NODE_AGENT_NODE_SELECTOR": {"a=b", "null", "[]", `{"a": true}`, `{"a": null}`, `{"a": {"b": "c"}}`, `{"a b": "c"}`, `{"a": "b c"}`, `{} {}`},
	} {
		for _, value := range bad {
			_, problems := Parse(map[string]string{name: value})
			require.Len(t, problems, 1, "%s=%s", name, value)
			require.Contains(t, Names, name)
			require.Contains(t, problems[0], name+" must be")
		}
	}
}

func TestAllBadVariablesAreNamedAtOnceWithoutTheirValues(t *testing.T) {
	t.Parallel()
	_, problems := Parse(map[string]string{"ENABLE_NODE_AGENT": "hunter2", "CLOUDPILOT_TIMEOUT": "hunter2"})
	require.Contains(t, problems[0], "ENABLE_NODE_AGENT")
	require.Contains(t, problems[1], "CLOUDPILOT_TIMEOUT")
	require.NotContains(t, problems[0]+problems[1], "hunter2")
}
