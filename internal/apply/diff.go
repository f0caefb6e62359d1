package apply

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleetfile"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// diffFiles compares the files of one folder. Both sides are as export writes them, so the comments and the order
// of keys in someone's own cluster.yaml, settings.yaml or set.yaml make no noise.
func diffFiles(folder string, before, after fleetfile.Files) (diffs []Diff) {
	either := maps.Clone(after)
	maps.Copy(either, before)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		old, had := shownText(before, name)
		next, has := shownText(after, name)
		diff := Diff{Name: path.Join(folder, name), Action: Edit}
		switch {
		case had == has && old == next:
			continue
		case !had:
			diff.Action = Add
		case !has:
			diff.Action = Delete
		}
		diff.Hunks = strings.TrimPrefix(udiff.Unified("", "", old, next), "--- \n+++ \n")
		diffs = append(diffs, diff)
	}
	return diffs
}

func shownText(files fleetfile.Files, name string) (text string, exists bool) {
	text, exists = files[name]
	if name == fleetfile.SettingsFile && (!exists || text == fleetfile.NoSettings) {
		return "", true
	}
	return shell.Normalize(text), exists
}
