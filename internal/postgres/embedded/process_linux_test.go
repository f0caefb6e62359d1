package embedded

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDisposableServerDiesWithItsParent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c := startConsole(t, dir, consoleDisposableVariable+"=1")
	require.Equal(t, "off", query(t, c.url, "SHOW fsync"))
	socketDir := postmasterIn(t, dir).socketDir
	c.kill(t)
	waitUntilUnused(t, dir)
	removeSocketDir(socketDir)
}

// As root this is the hard case, since PostgreSQL's account may not cross the outer folder.
func TestWorksUnderAClosedFolderWithoutOpeningIt(t *testing.T) {
	t.Parallel()
	closed := openTempDir(t)
	require.NoError(t, os.Chmod(closed, 0o700))
	dir := filepath.Join(closed, "data")
	require.NoError(t, os.Mkdir(dir, 0o700))

	saveRow(t, mustStart(t, dir).URL())
	require.Equal(t, os.FileMode(0o700), permissions(t, closed))
	require.Equal(t, os.FileMode(0o700), permissions(t, dir))
	info, err := os.Stat(clusterIn(dir))
	require.NoError(t, err)
	require.NotZero(t, ownerOf(info).uid)
}
