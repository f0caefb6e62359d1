package embedded

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
)

func TestChoose(t *testing.T) {
	t.Parallel()
	found := []installation{{"old", 14}, {"first", 17}, {"second", 15}, {"third", 18}}
	for dataMajor, want := range map[int]string{noData: "first", 15: "second", 18: "third", 16: "", 14: ""} {
		got, ok := choose(found, dataMajor)
		require.Equal(t, want, got.dir, "data of version %d", dataMajor)
		require.Equal(t, want != "", ok)
	}
}

func TestEmptyBinDirGivesInstallCommands(t *testing.T) {
	t.Parallel()
	binDir := t.TempDir()
	_, err := Start(t.Context(), Options{DataDir: t.TempDir(), BinDir: binDir, Log: zerolog.Nop()})
	require.ErrorIs(t, err, ErrNotInstalled)
	for _, want := range []string{"only in " + binDir, "apt-get install -y postgresql", "brew install postgresql@", "-c conda-forge postgresql"} {
		require.ErrorContains(t, err, want)
	}
}

func TestSearchOrder(t *testing.T) {
	install, runAs := installed(t)
	find := func(binDir string) string {
		found, err := findInstallation(t.Context(), runAs, binDir, noData, "")
		require.NoError(t, err)
		return found.dir
	}
	// Each folder runs the real programs through a script, as some packages do.
	wrap := func() string {
		dir, err := filepath.EvalSymlinks(openTempDir(t))
		require.NoError(t, err)
		for _, name := range []string{"initdb", "postgres"} {
			script := "#!/bin/sh\nexec '" + filepath.Join(install.dir, name) + "' \"$@\"\n"
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755))
		}
		return dir
	}
	explicit, onPath, usual, links := wrap(), wrap(), wrap(), t.TempDir()
	saved := usualFolders
	usualFolders = []string{usual + "*"}
	t.Cleanup(func() { usualFolders = saved })

	t.Setenv("PATH", onPath)
	require.Equal(t, explicit, find(explicit))
	require.Equal(t, onPath, find(""))

	t.Setenv("PATH", links)
	require.Equal(t, usual, find(""))

	require.NoError(t, os.Symlink(filepath.Join(onPath, "postgres"), filepath.Join(links, "postgres")))
	require.Equal(t, onPath, find(""), "a lone link leads to its initdb")
}
