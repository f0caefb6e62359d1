package run

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

func TestBlankVariablesCountAsUnset(t *testing.T) {
	t.Parallel()
	parsed, err := parseOptions(Form{"ENABLE_NODE_AGENT": " ", "NODE_AGENT_NODE_SELECTOR": "\n", "STORAGE_CLASS": "", "CLOUDPILOT_TIMEOUT": "\r"})
	require.NoError(t, err)
	require.Equal(t, options{TimeoutSeconds: 600}, parsed)
}

func TestEachVariableSetsItsOwnOption(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, value string
		want        options
	}{
		{"ENABLE_NODE_AGENT", "FALSE", options{EnableNodeAgent: new(false)}},
		{"NODE_AGENT_TRACEFS_ENABLED", "True", options{Tracefs: new(true)}},
		{"NODE_AGENT_NODE_SELECTOR", `{"example.com/a": "true", "b": ""}`, options{NodeAgentSelector: map[string]string{"example.com/a": "true", "b": ""}}},
		{"NODE_AGENT_NODE_SELECTOR", `{}`, options{NodeAgentSelector: map[string]string{}}},
		{"STORAGE_CLASS", "gp3.fast\r", options{StorageClass: "gp3.fast"}},
		{"SKIP_SC_VERIFICATION", "true\r", options{SkipBindingMode: true}},
		{"SKIP_SC_VERIFICATION", "false", options{}},
		{"CLOUDPILOT_PLAN", "TRUE", options{PlanOnly: true}},
		{"CLOUDPILOT_SKIP_PLACEMENT_CHECK", "true", options{SkipPlacement: true}},
		{"CLOUDPILOT_ALLOW_STALE", "true", options{AllowStale: true}},
		{"CLOUDPILOT_ALLOW_VERSION_JUMP", "true", options{AllowVersionJump: true}},
	} {
		parsed, err := parseOptions(Form{c.name: c.value, "CLOUDPILOT_TIMEOUT": "090"})
		require.NoError(t, err)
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
			_, err := parseOptions(Form{name: value})
			require.True(t, refusal.Invalid.Is(err), "%s=%s", name, value)
			require.ErrorContains(t, err, name+" must be")
		}
	}
}

func TestAllBadVariablesAreNamedAtOnceWithoutTheirValues(t *testing.T) {
	t.Parallel()
	_, err := parseOptions(Form{"ENABLE_NODE_AGENT": "hunter2", "CLOUDPILOT_TIMEOUT": "hunter2"})
	require.ErrorContains(t, err, "ENABLE_NODE_AGENT")
	require.ErrorContains(t, err, "CLOUDPILOT_TIMEOUT")
	require.NotContains(t, err.Error(), "hunter2")
}
