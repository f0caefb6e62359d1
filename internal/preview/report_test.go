package preview_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
)

// reportOf adds clusters c0000, c0001 and so on, and requires the same report whatever their order.
func reportOf(t *testing.T, clusters int, differenceOf func(i int) preview.Difference) preview.Report {
	t.Helper()
	var reports [2]preview.Report
	for seed := range reports {
		for _, i := range rand.New(rand.NewPCG(uint64(seed), 0)).Perm(clusters) {
			name := fmt.Sprintf("c%04d", i)
			reports[seed].Add(preview.ClusterName{ID: uuid.NewSHA1(uuid.Nil, []byte(name)), Name: name}, differenceOf(i))
		}
	}
	require.Equal(t, reports[0].Sorted(), reports[1].Sorted())
	return reports[0].Sorted()
}

func TestReportGroupsFindingsByCause(t *testing.T) {
	t.Parallel()
	report := reportOf(t, 4, func(i int) preview.Difference {
		inSet := check.Finding{Severity: check.Warning, Field: check.NAValues, Set: "base", Line: 2, Path: "a"}
		again, own, whole := inSet, inSet, check.Finding{Severity: check.Error, Field: check.NAValues, Line: 1}
		inSet.Message, again.Message = fmt.Sprint("value-", string(rune('a'+i))), "another workload"
		own.Set, own.Line, own.Message = "", 5+i/3, "own"
		whole.Message = []string{"tab", "chart 1.2", "chart 1.10", "tab"}[i]
		return preview.Difference{Findings: []check.Finding{inSet, again, own, whole}}
	})
	var groups []string
	for _, group := range report.Findings {
		groups = append(groups, fmt.Sprint(group.Line, " ", group.Message, ": ", group.Clusters, " ", group.Varies))
	}
	require.Equal(t, []string{
		"1 chart 1.2: c0001, c0002 true", "1 tab: c0000, c0003 false",
		"5 own: c0000, c0001, c0002 false", "6 own: c0003 false",
		"2 value-a: c0000, c0001, c0002, c0003 true", "2 another workload: c0000, c0001, c0002, c0003 false",
	}, groups)
}

func TestFindingOfASetAloneMergesWithTheClusters(t *testing.T) {
	t.Parallel()
	found := preview.Difference{Findings: []check.Finding{{Code: check.YAMLSyntax, Set: "base", Message: "tab"}}}
	var report preview.Report
	report.Add(preview.ClusterName{}, found)
	require.Equal(t, []preview.GroupedFinding{{Finding: found.Findings[0]}}, report.Sorted().Findings)
	report.Add(preview.ClusterName{ID: uuid.New(), Name: "one"}, found)
	require.Len(t, report.Sorted().Findings, 1)
	require.Equal(t, "one", report.Sorted().Findings[0].Clusters.String())
}

func TestReportIsBoundedAndKeepsTheErrors(t *testing.T) {
	t.Parallel()
	report := reportOf(t, 1200, func(i int) preview.Difference {
		own := check.Finding{Severity: check.Error, Field: check.NAValues, Line: i, Path: "a"}
		if i == 1199 {
			own.Code = check.TooLarge
		} else if i < 600 {
			own.Severity = check.Warning
		}
		return preview.Difference{
			Findings: []check.Finding{own, {Severity: check.Error, Field: check.PreRun}},
			Values:   []preview.ValueChange{{Path: "all"}, {Path: fmt.Sprint("own", i)}},
		}
	})
	require.Equal(t, []int{500, 701, 500, 701},
		[]int{len(report.Findings), report.OmittedFindings, len(report.Values), report.OmittedValues})
	require.Equal(t, check.TooLarge, report.Findings[0].Code, "what cannot be forced comes first")
	require.True(t, report.Findings[499].IsError())
	byLimit := map[int]preview.Clusters{1000: report.Findings[1].Clusters, 100: report.Values[0].Clusters}
	for named, clusters := range byLimit {
		require.Len(t, clusters.Named, named)
		require.Equal(t, "c0000, c0001, c0002, c0003, c0004 and 1195 more", clusters.String())
	}
}

func TestChangesOfValuesStayFew(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change func(i int) (before, after any)
		want   []string
	}{
		"FewValues": {
			func(i int) (any, any) { return i / 15, 9 },
			[]string{"15: 0 > 9 +[] -[] false false", "5: 1 > 9 +[] -[] false false"},
		},
		"FromManyValues": {
			func(i int) (any, any) { return i, 100 + i/15 },
			[]string{"15: 0 > 100 +[] -[] true false", "5: 15 > 101 +[] -[] true false"},
		},
		"ToManyValues": {func(i int) (any, any) { return nil, i }, []string{"20: <nil> > 0 +[] -[] true false"}},
		"AddedToManyLists": {
			func(i int) (any, any) { return []any{"old", i}, []any{"new", i} },
			[]string{"20: [old 0] > [new 0] +[new] -[old] true false"},
		},
		"AddedToTwoLists": {
			func(i int) (any, any) { return []any{i % 2}, []any{i % 2, "new"} },
			[]string{"20: [0] > [0 new] +[new] -[] true false"},
		},
		"ManyItemsAdded": {
			func(i int) (any, any) { return []any{"a"}, []any{"a", i} }, []string{"20: [a] > [a 0] +[0] -[] true true"},
		},
	} {
		report := reportOf(t, 20, func(i int) preview.Difference {
			before, after := c.change(i)
			change := preview.ValueChange{Path: "a", Before: before, After: after}
			// Two sets may make the same change, which still counts the cluster once.
			return preview.Difference{Values: []preview.ValueChange{change, change}}
		})
		var groups []string
		for _, g := range report.Values {
			groups = append(groups, fmt.Sprintf("%d: %v > %v +%v -%v %t %t",
				g.Clusters.Count, g.Before, g.After, g.Added, g.Removed, g.Varies, g.ItemsVary))
		}
		require.Equal(t, c.want, groups, name)
	}
}
