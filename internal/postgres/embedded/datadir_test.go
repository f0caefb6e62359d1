package embedded

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDataDir(t *testing.T) {
	t.Parallel()

	t.Run("KeepsDataOfAnotherMajor", func(t *testing.T) {
		t.Parallel()
		dir := savedDataDir(t)
		for version, advice := range map[string]string{
			"99":  "apt-get install -y postgresql-99",
			"9.6": "written by PostgreSQL 9, and the console needs 15 or later",
			"":    "no valid PG_VERSION",
		} {
			writeInCluster(t, dir, "PG_VERSION", version+"\n")
			_, err := tryStart(t, dir)
			require.ErrorContains(t, err, advice)
			require.ErrorContains(t, err, "Nothing was changed")
			require.NotErrorIs(t, err, ErrNotInstalled)
		}
		install, _ := installed(t)
		writeInCluster(t, dir, "PG_VERSION", fmt.Sprintln(install.major))
		requireRow(t, mustStart(t, dir).URL())
	})

	t.Run("KeepsFilesThatAreNotADatabase", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		require.NoError(t, os.Mkdir(clusterIn(dir), 0o700))
		writeInCluster(t, dir, "notes.txt", "mine")
		_, err := tryStart(t, dir)
		require.ErrorContains(t, err, "is not a database")

		require.NoError(t, os.Remove(filepath.Join(clusterIn(dir), "notes.txt")))
		saveRow(t, mustStart(t, dir).URL())
	})

	t.Run("NamesTheSettingWhenUnusable", func(t *testing.T) {
		t.Parallel()
		file := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(file, nil, 0o600))
		for _, dir := range []string{"", file} {
			_, err := tryStart(t, dir)
			require.ErrorContains(t, err, "CONSOLE_DATA_DIR")
		}
	})
}

func TestDefaultDataDir(t *testing.T) {
	t.Setenv("HOME", "/home/ada")
	t.Setenv("XDG_DATA_HOME", "not/absolute")
	dir, err := userDataDir()
	require.NoError(t, err)
	require.Regexp(t, `^/home/ada/.+/cloudpilot-console$`, dir)

	t.Setenv("XDG_DATA_HOME", "/data")
	want := "/data/cloudpilot-console"
	if isRoot() {
		want = "/var/lib/cloudpilot-console"
	}
	dir, err = DefaultDataDir()
	require.NoError(t, err)
	require.Equal(t, want, dir)
}
