package plan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHistoryDecidesTheRecovery(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		statuses   string
		good, live int
		recovery   Recovery
	}{
		{statuses: ""},
		{statuses: "superseded deployed", good: 2, live: 2},
		{statuses: "deployed pending-upgrade deployed", good: 3, live: 3},
		{statuses: "deployed failed", good: 1, live: 1, recovery: RollBack},
		{statuses: "deployed pending-upgrade", good: 1, live: 1, recovery: RollBack},
		{statuses: "deployed failed pending-rollback", good: 1, live: 1, recovery: RollBack},
		// A rollback that fails marks the revision before it as superseded, even a failed one.
		{statuses: "deployed superseded failed", good: 1, live: 1, recovery: RollBack},
		{statuses: "superseded superseded failed", good: 2, live: 2, recovery: RollBack},
		{statuses: "failed failed", live: 2, recovery: InstallOver},
		{statuses: "pending-install", live: 1, recovery: Clear},
		{statuses: "failed pending-upgrade", live: 2, recovery: Clear},
		{statuses: "superseded uninstalling", live: 2, recovery: Clear},
		{statuses: "superseded uninstalled", live: 2, recovery: Clear},
	} {
		t.Run(c.statuses, func(t *testing.T) {
			t.Parallel()
			var revisions History
			for i, status := range strings.Fields(c.statuses) {
				revisions = append(revisions, Revision{Number: i + 1, Status: status})
			}
			good, _ := revisions.Deployed()
			require.Equal(t, c.good, good.Number)
			require.Equal(t, c.live, revisions.live().Number)
			got, reason := revisions.recovery()
			require.Equal(t, c.recovery != NoRecovery, reason != "")
			require.Equal(t, c.recovery, got)
		})
	}
}

func TestKilledRollbackIsFinishedNotReversed(t *testing.T) {
	t.Parallel()
	revisions := History{
		{Number: 1, Status: "superseded"}, {Number: 2, Status: "deployed"},
		{Number: 3, Status: "pending-rollback", RollbackTo: RollbackTarget("Rollback to 1")},
	}
	require.Equal(t, 1, revisions.live().Number)
	recovery, _ := revisions.recovery()
	require.Equal(t, RollBack, recovery)
}
