package main

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

// put writes a file, with the folders above it.
func (u terminal) put(name, content string) {
	u.t.Helper()
	require.NoError(u.t, os.MkdirAll(filepath.Dir(filepath.Join(u.dir, name)), 0o700))
	u.write(name, content)
}

func (u terminal) filesIn(dir string) (names []string) {
	u.t.Helper()
	files := os.DirFS(filepath.Join(u.dir, dir))
	require.NoError(u.t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestExportDiffAndApply(t *testing.T) {
	t.Parallel()
	u, console, prod := connect(t)
	gone := console.AddCluster("aws", "gone")
	console.Save(prod, apptest.Object{"preRunCommand": "echo one\n", "postRunCommand": "true\n"})
	u.run(0, "export fleet", "2 clusters", "may hold secrets")
	info, err := os.Stat(filepath.Join(u.dir, "fleet/clusters/prod/pre-run.sh"))
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o600), info.Mode())

	others := []string{".git/HEAD", "clusters/flux/cluster.yaml", "clusters/gone/README.md"}
	for _, name := range others {
		u.put("fleet/"+name, "kind: Other\n")
	}
	u.with("CONSOLE_API_KEY="+*console.NewKey("operator", prod).Key).run(1, "export fleet", "a folder of its own")
	console.Call("DELETE", "/clusters/"+gone, nil).Expect(200)
	console.Save(prod, apptest.Object{"postRunCommand": nil})
	u.run(0, "export fleet", "0 files written, 3 removed")
	own := []string{"clusters/prod/cluster.yaml", "clusters/prod/pre-run.sh", "clusters/prod/settings.yaml"}
	require.Equal(t, append(others, own...), u.filesIn("fleet"))
	require.NoError(t, os.RemoveAll(filepath.Join(u.dir, "fleet/clusters/flux")))
	require.Empty(t, u.run(0, "diff fleet", "agrees"))

	// As PowerShell's > writes it.
	u.put("fleet/clusters/prod/pre-run.sh", "\xff\xfe"+strings.Join(strings.Split("echo one\r\n", ""), "\x00")+"\x00")
	require.Empty(t, u.run(0, "diff fleet", "agrees"))

	u.put("fleet/clusters/prod/na-values.yaml", "# caf\xe9")
	u.write("secret", "echo secret\n")
	link := filepath.Join(u.dir, "fleet/clusters/prod/post-run.sh")
	require.NoError(t, os.Symlink("../../../secret", link))
	u.run(1, "diff fleet", "na-values.yaml is not UTF-8", "post-run.sh is a link")
	u.run(1, "apply missing", "missing")

	require.NoError(t, os.Remove(link))
	u.put("fleet/clusters/prod/post-run.sh", "echo shared\n")
	u.put("fleet/clusters/prod/na-values.yaml", "\uFEFFa: 1\r\na: 2\r\n")
	require.Contains(t, u.run(1, "diff fleet", "--force"), "\nfleet/clusters/prod/na-values.yaml:2:1: error: ")
	u.put("fleet/clusters/prod/pre_run.sh", "")
	require.Regexp(t, `^fleet/clusters/prod/pre_run.sh:1:1: error: .*Name it pre-run.sh`, u.run(1, "apply fleet"))

	require.NoError(t, os.Remove(filepath.Join(u.dir, "fleet/clusters/prod/pre_run.sh")))
	u.put("fleet/clusters/prod/na-values.yaml", "replicas: 7\n")
	u.put("fleet/clusters/prod/pre-run.sh", "echo two\r\n")
	console.AddCluster("aws", "extra")
	shown := u.run(4, "diff fleet")
	require.Contains(t, shown, "+++ fleet/clusters/prod/pre-run.sh\n@@ -1 +1 @@\n-echo one\n+echo two\n")
	require.Contains(t, shown, "Only --prune would delete cluster extra (aws, region-1, 012345678901)\n")
	require.Regexp(t, `na replicas: \S+ -> 7`, shown)
	require.Regexp(t, `^Delete cluster extra .*\nChange cluster prod .*: na-values.yaml, post-run.sh, pre-run.sh\n$`,
		u.run(0, "apply fleet --prune", "Applied"))
	require.Empty(t, decoded[api.Applied](u, 0, "diff fleet").Changes)
	require.Equal(t, "echo shared\n", console.Call("GET", "/clusters/"+prod+"/setting/post-run", nil).Body)
}

func TestSettingsOfASelectionChangeOnlyOnceConfirmed(t *testing.T) {
	t.Parallel()
	u, console, prod := connect(t)
	add := func(name string) string {
		id := console.AddCluster("aws", name)
		console.Call("PATCH", "/clusters/"+id, apptest.Object{"labels": apptest.Object{"env": "dev"}}).Expect(200)
		return id
	}
	class := func(id string) *string {
		return apptest.Data[api.Settings](console.Call("GET", "/clusters/"+id+"/setting", nil)).StorageClass
	}
	first, second := add("dev-1"), add("dev-2")
	const set = "settings set -l env=dev --storage-class gp3"
	u.run(2, "settings set --auto-upgrade --yes -l ", "selector is empty")
	u.run(2, set+" prod", "one cluster")
	u.run(1, "settings set -l env=none --auto-upgrade --yes", "no cluster matches")
	require.Regexp(t, `^Change cluster dev-1 .*\nChange cluster dev-2 .*\n--- storageClass\n(.*\n){2}\+gp3\n`,
		u.piping("y\n").run(2, set, "add --yes to change 2 clusters"))
	u.run(0, set+" --yes --dry-run", "Nothing was changed")
	require.Nil(t, class(first))

	// A cluster that comes to match while the question is open was not shown, and stays as it is.
	command := u.command(set)
	screen, err := pty.Start(command)
	require.NoError(t, err)
	defer func() { _ = screen.Close() }()
	var seen strings.Builder
	for !strings.Contains(seen.String(), "Change 2 clusters? [y/N]") {
		_, err := io.CopyN(&seen, screen, 1)
		require.NoError(t, err, seen.String())
	}
	late := add("dev-3")
	_, err = screen.WriteString("y\n")
	require.NoError(t, err)
	require.NoError(t, command.Wait())
	require.Equal(t, []*string{new("gp3"), new("gp3"), nil, nil},
		[]*string{class(first), class(second), class(late), class(prod)})

	result := decoded[api.Applied](u, 0, set+" --yes")
	require.True(t, result.Stored)
	require.Len(t, result.Changes, 1)
	require.Equal(t, new("gp3"), class(late))
}
