package runner

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestMaskHidesEachFormOfAFilledText(t *testing.T) {
	t.Parallel()
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for name, c := range map[string]struct{ filled, text, want string }{
		"Plain":          {"hunter2", "pool=hunter2, Hunter2", "pool=(masked), (masked)"},
		"Base64":         {"hunter2", encoded("hunter2"), "(masked)"},
		"WithinBase64":   {"hunter2-x", encoded("abcd:hunter2-x"), "YWJjZDpo(masked)LXg="},
		"InAURL":         {"p@ss w/rd", "me:p%40ss+w%2Frd@proxy", "me:(masked)@proxy"},
		"InJSON":         {`a"b<c`, `"a\"b\u003cc"`, `"(masked)"`},
		"InSingleQuotes": {"it's", "'it''s'", "'(masked)'"},
		"OneLineOfMany":  {"first line\n  second line", "near second line", "near (masked)"},
		"CutShort":       {"0123456789abcdefghij", "name 0123456789abcdefg", "name (masked)"},
		"Escaped":        {"a{{b", "a{{`{`}}{{`{`}}b", "(masked)"},
		"Short":          {"ab", `"ab" pool=ab about "about"`, `"(masked)" pool=(masked) about "about"`},
	} {
		require.Equal(t, c.want, mask{}.with(c.filled).text(c.text), name)
	}
}

func TestDiffMasksBothSides(t *testing.T) {
	t.Parallel()
	hide := mask{}.with("old-token", "new-token", "7", "a: \"b\"\nsecond line")
	for name, c := range map[string]struct{ live, planned, want string }{
		"Rotated":    {"a: Bearer old-token", "a: Bearer new-token", "-  a: Bearer (masked)\n+  a: Bearer (masked, changed)\n"},
		"Kept":       {"{a: old-token, b: 1}", "{a: old-token, b: 2}", "   a: (masked)\n-  b: 1\n+  b: 2\n"},
		"Removed":    {"a: old-token", "a: plain", "-  a: (masked)\n+  a: plain\n"},
		"Number":     {"a: 6", "a: 7", "-  a: (masked)\n+  a: (masked, changed)\n"},
		"ManyLines":  {"{}", `a: "a: \"b\"\nsecond line"`, "+  a: (masked)\n"},
		"WasInClear": {"env: [{name: T, value: by-hand}]", "env: [{name: A}, {name: T, value: new-token}]", "-    value: (masked)\n+    value: (masked, changed)\n"},
	} {
		diff := diffOf(shop, []change{{live: tree(t, c.live), planned: tree(t, c.planned)}}, hide)
		require.True(t, strings.HasSuffix(diff, c.want), "%s\n%s", name, diff)
	}
}

func TestWhatWasFilledIsKnownFromTheRevisions(t *testing.T) {
	t.Parallel()
	place := values.Filled{Path: values.Path{"url"}, Start: 2, End: 9}
	byRun := helm.Revision{Values: values.Tree{"url": "a:hunter2@b"}, Filled: []values.Filled{place}}
	found := state{history: []helm.Revision{byRun, {Values: byRun.Values}}, edits: []edit{{releaseID("a"), []string{"hunter2"}}}}

	require.Equal(t, []values.Filled{place}, stillFilled(found.history, byRun.Values), "after a helm upgrade by hand")
	require.Empty(t, stillFilled(found.history, values.Tree{"url": "https://example.com"}))
	require.Equal(t, []plan.Drift{{Object: plan.ReleaseKind + "/a", Path: maskedText}}, found.drift())
}
