package embedded

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRootRunsPostgresAsTheOwnerOfTheData(t *testing.T) {
	t.Parallel()
	if !isRoot() {
		t.Skip("optional: needs root")
	}
	cluster := t.TempDir()
	_, err := chooseAccount(cluster, true)
	require.ErrorContains(t, err, "chown -R")

	require.NoError(t, os.Chown(cluster, 1234, 5678))
	runAs, err := chooseAccount(cluster, true)
	require.NoError(t, err)
	require.Equal(t, account{uid: 1234, gid: 5678}, runAs)
}
