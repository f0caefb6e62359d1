package cli

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

const exportedRecord = "clusterName: a\ncloudProvider: aws\n"

var oneClusterExport = api.Export{Files: api.FleetFiles{
	"clusters/a/cluster.yaml": exportedRecord, "clusters/a/pre-run.sh": "true\n",
}}

// folderWith makes a folder of files. A text that starts with "-> " makes a link.
func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		file := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
		if target, link := strings.CutPrefix(text, "-> "); link {
			require.NoError(t, os.Symlink(target, file))
		} else {
			require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
		}
	}
	return dir
}

func filesOfFolder(t *testing.T, dir string) map[string]string {
	t.Helper()
	files, disk := map[string]string{}, os.DirFS(dir)
	require.NoError(t, fs.WalkDir(disk, ".", func(name string, entry fs.DirEntry, err error) error {
		if target, notLink := fs.ReadLink(disk, name); notLink == nil {
			files[name] = "-> " + target
		} else if err == nil && !entry.IsDir() {
			text, err := fs.ReadFile(disk, name)
			files[name] = string(text)
			return err
		}
		return err
	}))
	return files
}

func TestARefusedFolderIsLeftAsItIs(t *testing.T) {
	for name, test := range map[string]struct {
		file, text, want string
		exportOnly       bool
	}{
		"linked file":       {"clusters/old/pre-run.sh", "-> ../../shared/x.sh", "pre-run.sh is a link", false},
		"linked folder":     {"clusters/b", "-> ../shared", "b is a link", false},
		"linked top":        {"value-sets", "-> shared", "value-sets must be a folder", false},
		"top as a file":     {"value-sets", "shared", "value-sets must be a folder", false},
		"link as a file":    {"clusters/old/pre-run.sh", "../../shared/x.sh", "only the path", false},
		"another's record":  {"clusters/a/cluster.yaml", "kind: ClusterConfig\n", "cluster.yaml would be lost", true},
		"another's shell":   {"clusters/a/post-run.sh", "true\n", "post-run.sh would be lost", true},
		"file for a folder": {"clusters/a", "x", "must be a folder", true},
		"folder for a file": {"clusters/a/pre-run.sh/x", "x", "must be a file", true},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{
				"clusters/old/cluster.yaml": exportedRecord, "shared/x.sh": "true\n", test.file: test.text,
			}
			dir := folderWith(t, files)
			_, _, err := writeExport(dir, oneClusterExport)
			require.ErrorContains(t, err, test.want)
			require.Equal(t, files, filesOfFolder(t, dir))
			if !test.exportOnly {
				_, err = readFolder(dir)
				require.ErrorContains(t, err, test.want)
			}
		})
	}
}

func TestExportKnowsItsFoldersHoweverTheyAreWritten(t *testing.T) {
	dir := folderWith(t, map[string]string{
		"clusters/json/cluster.yaml": "{\n  \"clusterName\": \"a\",\n  \"cloudProvider\": \"aws\"\n}\n",
		"clusters/wide/cluster.yaml": "\xff\xfe" + strings.Join(strings.Split(exportedRecord, ""), "\x00") + "\x00",
		"value-sets/flow/set.yaml":   "{name: a, 'selector': ''}",
	})
	written, removed, err := writeExport(dir, oneClusterExport)
	require.NoError(t, err)
	require.Len(t, written, len(oneClusterExport.Files))
	require.Len(t, removed, 3)
	require.EqualValues(t, oneClusterExport.Files, filesOfFolder(t, dir))
}

func TestOnlyDescriptionsAreSentFromAFolderWithANearName(t *testing.T) {
	files, err := readFolder(folderWith(t, map[string]string{
		"clusters/a/cluster.yaml": exportedRecord, "clusters/a/pre-run.sh": "./setup.sh", "clusters/a/.#lock": "-> x",
		"cluster/a/cluster.yaml": "kind: Other\n", "value-tests/a": "-> missing", "clusters2": "a file",
		"value_sets/a/set.yaml": "name: a\nselector: a\n",
	}))
	require.NoError(t, err)
	require.Equal(t, []string{"clusters/a/cluster.yaml", "clusters/a/pre-run.sh", "value_sets/a/set.yaml"},
		slices.Sorted(maps.Keys(files)))
}
