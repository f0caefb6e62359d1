package plan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestChartVersionIsFoundAmongHyphens(t *testing.T) {
	t.Parallel()
	for chart, want := range map[string]string{
		"karpenter-1.2.3": "1.2.3", "aws-optimizer-v0.17.0": "v0.17.0", "my-2-chart-1.0.0": "1.0.0",
		"chart-1.0.0-rc.1": "1.0.0-rc.1", "chart-1.0.0-2.0.0": "1.0.0-2.0.0", "chart-1.0.0+build-5": "1.0.0+build-5", "a-b.c-1.2": "1.2",
	} {
		require.Equal(t, want, helmRevision{Chart: chart}.chartVersion().Original(), chart)
	}
	for _, chart := range []string{"", "MISSING", "chart-", "chart-latest"} {
		require.Nil(t, helmRevision{Chart: chart}.chartVersion(), chart)
	}
}

func TestHistoryDecidesTheRecovery(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		statuses                    string
		good, live                  int
		needed, rollBack, uninstall bool
	}{
		{statuses: ""},
		{statuses: "superseded deployed", good: 2, live: 2},
		{statuses: "deployed pending-upgrade deployed", good: 3, live: 3},
		{statuses: "deployed failed", good: 1, live: 1, needed: true, rollBack: true},
		{statuses: "deployed pending-upgrade", good: 1, live: 1, needed: true, rollBack: true},
		{statuses: "deployed failed pending-rollback", good: 1, live: 1, needed: true, rollBack: true},
		// A rollback that fails marks the revision before it as superseded, even a failed one.
		{statuses: "deployed superseded failed", good: 1, live: 1, needed: true, rollBack: true},
		{statuses: "superseded superseded failed", good: 2, live: 2, needed: true, rollBack: true},
		{statuses: "failed failed", live: 2, needed: true},
		{statuses: "pending-install", live: 1, needed: true, uninstall: true},
		{statuses: "failed pending-upgrade", live: 2, needed: true, uninstall: true},
		{statuses: "superseded uninstalling", live: 2, needed: true, uninstall: true},
		{statuses: "superseded uninstalled", live: 2, needed: true, uninstall: true},
	} {
		t.Run(c.statuses, func(t *testing.T) {
			t.Parallel()
			var revisions history
			for i, status := range strings.Fields(c.statuses) {
				revisions = append(revisions, helmRevision{Number: i + 1, Status: status})
			}
			good, _ := revisions.good()
			require.Equal(t, c.good, good.Number)
			require.Equal(t, c.live, revisions.live().Number)
			got := revisions.recovery()
			require.Equal(t, c.needed, got.reason != "")
			require.Equal(t, recovery{reason: got.reason, rollBack: c.rollBack, uninstall: c.uninstall}, got)
		})
	}
}

func TestKilledRollbackIsFinishedNotReversed(t *testing.T) {
	t.Parallel()
	revisions := history{{Number: 1, Status: "superseded"}, {Number: 2, Status: "deployed"}, {Number: 3, Status: "pending-rollback", Description: "Rollback to 1"}}
	require.Equal(t, 1, revisions.live().Number)
	require.True(t, revisions.recovery().rollBack)
}
