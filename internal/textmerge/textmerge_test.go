package textmerge_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/textmerge"
)

// lines expands a short form, in which a space ends a line, _ is a space and < = > are the markers.
var lines = strings.NewReplacer(
	" ", "\n", "_", " ", "<", textmerge.TheirsMarker, "=", textmerge.YoursMarker, ">", textmerge.EndMarker,
).Replace

func TestMerge(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ base, theirs, yours, merged string }{
		"distant lines":                 {"a b c ", "A b c ", "a b C ", "A b C "},
		"neighbouring lines":            {"a b ", "a B ", "A b ", "A B "},
		"a removal beside an edit":      {"a b c ", "a c ", "a b C ", "a C "},
		"an addition before an edit":    {"a b ", "a B ", "a x b ", "a x B "},
		"an addition after an edit":     {"a b ", "A b ", "a x b ", "A x b "},
		"the same edit":                 {"a b c ", "A b c ", "A b C ", "A b C "},
		"additions at one place":        {"a ", "a x ", "a y ", "a x y "},
		"additions to nothing":          {"", "x", "y", "x y"},
		"additions with no newline":     {"a", "a x", "a y", "a x y"},
		"an addition that goes on":      {"a ", "a x ", "a x y ", "a x y "},
		"a newline added by one":        {"a b", "a b ", "A b", "A b "},
		"only theirs":                   {"a ", "b", "a ", "b"},
		"one line":                      {"a b c ", "a x c ", "a y c ", "a < x = y > c "},
		"one line, and others":          {"a b c d e ", "A b x d e ", "a b y d E ", "A b < x = y > d E "},
		"a removal of an edited line":   {"a b c ", "a c ", "a B c ", "a < = B > c "},
		"an addition in a removed part": {"a b c d ", "a d ", "a b x c d ", "a < = b x c > d "},
		"partly the same lines":         {"a b c ", "A B c ", "a x y ", "< A B c = a x y > "},
		"an emptied text":               {"a b ", "", "a B ", "< = a B > "},
		"their new parent":              {"p: _a ", "p: _a q: _x ", "p: _a _c ", "p: _a _c q: _x "},
		"your new parent":               {"p: _a ", "p: _a _c ", "p: _a q: _x ", "p: _a _c q: _x "},
		"a list in its key's column":    {"p: -_a ", "p: -_a q: -_x ", "p: -_a -_c ", "p: -_a -_c q: -_x "},
		"a comment before a child":      {"p: _a ", "p: _a q: _x ", "p: _a # _c ", "p: _a # _c q: _x "},
		"a child and a parent each":     {"p: _a ", "p: _a _b q: ", "p: _a _c r: ", "p: _a < _b q: = _c r: > "},
		"a new parent after an edit":    {"p: _a ", "p: _A q: _x ", "p: _a _c ", "p: < _A q: _x = _a _c > "},
		"a renamed parent":              {"p: _a ", "P: _a ", "p: _c _a ", "P: _c _a "},
		"two conflicts":                 {"a b c ", "x b x ", "y b y ", "< x = y > b < x = y > "},
	} {
		merged, conflicts := textmerge.Merge(lines(c.base), lines(c.theirs), lines(c.yours))
		require.Equal(t, lines(c.merged), merged, name)
		require.Equal(t, strings.Count(c.merged, "<"), conflicts, name)
	}
}

func TestMergeLosesNoEdit(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	base := strings.Fields("a b c d e f g h")
	edit := func(who string) (edited []string) {
		for i, line := range base {
			added := fmt.Sprint(who, i)
			edited = append(edited, [][]string{{}, {added}, {line, added}, {line}}[min(random.IntN(12), 3)]...)
		}
		return edited
	}
	text := func(all []string) string { return strings.Join(append(all, ""), "\n") }
	for range 2000 {
		theirs, yours := edit("their"), edit("your")
		merged, conflicts := textmerge.Merge(text(base), text(theirs), text(yours))
		got := strings.Split(merged, "\n")
		for _, line := range slices.Concat(base, theirs, yours) {
			wanted := !slices.Contains(base, line) || slices.Contains(theirs, line) && slices.Contains(yours, line)
			if wanted || conflicts == 0 {
				require.Equal(t, wanted, slices.Contains(got, line), "%s in the merge of %v and %v", line, theirs, yours)
			}
		}
		require.Equal(t, conflicts > 0, textmerge.FirstMarker(merged, "") > 0)
	}
}

func TestFirstMarkerPassesOverTheUsersOwnLines(t *testing.T) {
	t.Parallel()
	require.Equal(t, 2, textmerge.FirstMarker(lines("a = b > "), ""))
	require.Equal(t, 4, textmerge.FirstMarker(lines("a = b > "), lines("title = ")))
	require.Zero(t, textmerge.FirstMarker("cat <<EOF\nSummary\n=======\nEOF\n", ""))
}
