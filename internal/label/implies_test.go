package label_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
)

func selectorOf(t *testing.T, text string) label.Selector {
	t.Helper()
	selector, err := label.ParseSelector(text)
	require.NoError(t, err)
	return selector
}

func TestOneSelectorImpliesAnother(t *testing.T) {
	t.Parallel()
	for _, each := range []struct {
		narrow, wide string
		implies      bool
	}{
		{"team=a,env=prod", "team=a", true},
		{"team=a", "team in (a,b)", true},
		{"team in (a,b),team!=b", "team=a", true},
		{"team=a", "team", true},
		{"!team", "team!=b", true},
		{"team=a", "", true},
		{"", "team=a", false},
		{"env=prod", "team=a", false},
		{"team in (a,b)", "team=a", false},
		{"team!=b", "team", false},
		{"team=b,team=c", "team=a", false},
	} {
		require.Equal(t, each.implies, selectorOf(t, each.narrow).Implies(selectorOf(t, each.wide)), each)
	}
}

func TestImpliesAndAndAgreeWithMatches(t *testing.T) {
	t.Parallel()
	// No selector below names the value "other", so these are all the cases that they can tell apart.
	all := []label.Set{{}}
	for _, key := range []string{"x", "y"} {
		for _, set := range all {
			for _, value := range []string{"a", "b", "", "other"} {
				all = append(all, set.With(label.Edits{key: &value}))
			}
		}
	}
	forms := []string{"K", "!K", "K=a", "K=b", "K=", "K!=a", "K!=", "K in (a,b)", "K in (b,)", "K notin (a,b)"}
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // The cases have to be the same each time.
	anySelector := func() label.Selector {
		terms := make([]string, random.IntN(4))
		for i := range terms {
			terms[i] = strings.Replace(forms[random.IntN(len(forms))], "K", []string{"x", "y"}[random.IntN(2)], 1)
		}
		return selectorOf(t, strings.Join(terms, ","))
	}
	for range 3000 {
		narrow, wide := anySelector(), anySelector()
		escapes := slices.ContainsFunc(all, func(set label.Set) bool { return narrow.Matches(set) && !wide.Matches(set) })
		want := wide.Empty() || !escapes && slices.ContainsFunc(all, narrow.Matches)
		require.Equal(t, want, narrow.Implies(wide), "%q implies %q", narrow, wide)

		both, set := narrow.And(wide), all[random.IntN(len(all))]
		require.Equal(t, narrow.Matches(set) && wide.Matches(set), both.Matches(set), "%q on %v", both, set)
		require.Equal(t, both.Matches(set), selectorOf(t, both.String()).Matches(set), "%q on %v", both, set)
	}
}
