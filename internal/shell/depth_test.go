package shell_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// nesting is one way to nest. The text around it opens outer levels itself.
type nesting struct {
	before, open, core, close, after string
	outer                            int
}

var nestings = map[string]nesting{
	"Subshell":     {open: "( ", core: "a", close: " )"},
	"Block":        {open: "{ ", core: "a", close: "; }"},
	"Function":     {open: "f() { ", core: "a", close: "; }"},
	"If":           {open: "if a; then ", core: "a", close: "; fi"},
	"Condition":    {open: "if ", core: "a", close: "; then a; fi"},
	"Else":         {open: "if a; then a; else ", core: "a", close: "; fi"},
	"While":        {open: "while a; do ", core: "a", close: "; done"},
	"For":          {open: "for a; do ", core: "a", close: "; done"},
	"Case":         {open: "case a in a) ", core: "a", close: ";; esac"},
	"Substitution": {open: "$(", core: "a", close: ")"},
	"Quoted":       {open: `"$(`, core: "a", close: `)"`},
	"Process":      {open: "a <(", core: "a", close: ")"},
	"Array":        {open: "a=($(", core: "a", close: "))"},
	"Default":      {open: "${a:-", core: "a", close: "}"},
	"Replacement":  {open: "${a/b/", core: "a", close: "}"},
	"Slice":        {open: "${a:", core: "1", close: "}"},
	"Index":        {open: "${a[", core: "1", close: "]}"},
	"Arithmetic":   {open: "$((", core: "1", close: "))"},
	"Parentheses":  {before: "((", open: "(", core: "1", close: ")", after: "))", outer: 1},
	"Subscript":    {before: "((", open: "a[", core: "1", close: "]", after: "))", outer: 1},
	"Test":         {before: "[[ ", open: "( ", core: "a", close: " )", after: " ]]"},
}

func (n nesting) text(depth int) string {
	return n.before + strings.Repeat(n.open, depth-n.outer) + n.core + strings.Repeat(n.close, depth-n.outer) + n.after
}

// fill repeats part until the text is as long as it may be.
func fill(before, part, after string) string {
	return before + strings.Repeat(part, (shell.MaxBytes-len(before)-len(after))/len(part)) + after
}

func TestParseLimitsNesting(t *testing.T) {
	t.Parallel()
	for name, n := range nestings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := shell.Parse(n.text(100))
			require.NoError(t, err)
			_, err = shell.Parse(n.text(101))
			require.ErrorAs(t, err, new(*shell.DepthError))
			_, err = shell.Parse(n.text((shell.MaxBytes - 16) / len(n.open+n.close)))
			require.ErrorAs(t, err, new(*shell.DepthError), "as deep as fits")
			_, err = shell.Parse(fill(n.before, n.open, ""))
			require.Error(t, err, "never closed")
		})
	}
}

func TestParseSurvivesOtherRecursion(t *testing.T) {
	t.Parallel()
	for before, parts := range map[string][]string{
		"":   {"(", "f() ", "time ", "coproc ", "! ", "`$(", "@(", "a <<A\n$(", "$["},
		"((": {"!", "- ", "a=", "1**", "1?"},
		"[[": {" !", " a =~ ("},
	} {
		for _, part := range parts {
			_, err := shell.Parse(fill(before, part, "'"))
			require.Error(t, err, part)
		}
	}
	_, err := shell.Parse(strings.Repeat("(", 1<<20))
	require.ErrorIs(t, err, shell.ErrTooLong)
}

func TestParseDoesNotTakeLengthForDepth(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"Pipeline": fill("", "a|", "a"),
		"List":     fill("", "a&&", "a"),
		"Elif":     fill("if a; then a; ", "elif a; then a; ", "fi"),
		"Test":     "[[ " + strings.Repeat("a && ", 5_000) + "a ]]",
		"Sum":      fill("((", "1+", "1))"),
		"Siblings": fill("", "(a);", ""),
		"Quoted":   fill("a='", "(", "'"),
		"Document": fill("a <<'A'\n", "$(", "\nA"),
	} {
		_, err := shell.Parse(text)
		require.NoError(t, err, name)
	}
}
