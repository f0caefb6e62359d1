package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func TestRestoreListsWhatChanged(t *testing.T) {
	t.Parallel()
	u, console, id := connect(t)
	console.Save(id, apptest.Object{"preRunCommand": "echo one"})
	console.Save(id, apptest.Object{"preRunCommand": "echo two", "targetRelease": "0.9.0"})
	const preRunDiff = "--- preRunCommand\n+++ preRunCommand\n@@ -1 +1 @@\n-echo two\n+echo one\n"

	u.run(0, "settings restore prod 1 --dry-run", "Would change: preRunCommand, targetRelease.", "--base-revision 2")
	require.Equal(t, preRunDiff, u.run(0, "settings restore prod 1 --dry-run --pre-run-only"))
	u.run(1, "settings restore prod 1 --dry-run --base-revision 1", "have changed")

	u.run(0, "settings restore prod 1 --pre-run-only", preRunDiff+"Changed: preRunCommand.", "revision 3")
	u.run(0, "settings restore prod 1", "-0.9.0\nChanged: targetRelease.")
	u.run(0, "settings restore prod 1", "Changed: nothing.")
	require.Len(t, *decoded[api.SavedSettings](u, 0, "settings restore prod 2").Changes, 2)
}
