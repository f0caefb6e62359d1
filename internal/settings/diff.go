package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// Change is how one setting differs between two revisions.
type Change struct {
	// Setting is the name that the API gives it.
	Setting string `json:"setting"`
	// Diff is the hunks of a unified diff. It is empty if only line ends differ.
	Diff string `json:"diff"`
}

// Diff returns the settings that differ, by name.
func Diff(before, after Settings) (changes []Change) {
	before.NodeOverlays, after.NodeOverlays = differing(before.NodeOverlays, after.NodeOverlays),
		differing(after.NodeOverlays, before.NodeOverlays)
	// Settings are stored as JSON, so none of these can fail.
	old, _ := json.Marshal(before)
	next, _ := json.Marshal(after)
	names, _ := changedKeys(old, next)
	oldTexts, nextTexts := textsOf(old), textsOf(next)
	oldTexts["adopted"], nextTexts["adopted"] = adoptionsText(before), adoptionsText(after)
	for _, name := range names {
		changes = append(changes, DiffText(name, oldTexts[name], nextTexts[name]))
	}
	return changes
}

// differing returns the overlays that the other set lacks, or has in another form.
func differing(set, other overlay.Set) overlay.Set {
	set = maps.Clone(set)
	maps.DeleteFunc(set, func(name string, spec overlay.Spec) bool {
		counterpart, found := other[name]
		return found && reflect.DeepEqual(spec, counterpart)
	})
	return set
}

// textsOf returns each field of a JSON object as lines.
func textsOf(object []byte) map[string]string {
	var fields map[string]any
	_ = json.Unmarshal(object, &fields)
	texts := map[string]string{}
	for name, value := range fields {
		text, ok := value.(string)
		if !ok || text == "" {
			encoded, _ := yaml.Marshal(value)
			text = string(encoded)
		}
		// A browser's edit of a text with CRLF would otherwise show as a change to every line.
		texts[name] = strings.TrimSuffix(shell.Normalize(text), "\n") + "\n"
	}
	return texts
}

// adoptionsText describes the adoptions in words, since no route shows their fields.
func adoptionsText(s Settings) string {
	var text strings.Builder
	for _, name := range component.All {
		adoption := s.Adopted[name]
		if adoption == nil {
			continue
		}
		fmt.Fprintf(&text, "%s: adopted at chart version %s\n", name.Spec().Title, adoption.Version)
		fmt.Fprintf(&text, "  profile rules that it keeps: %s\n", cmp.Or(strings.Join(adoption.Rules, ", "), "none"))
		if adoption.CRDOwner != "" {
			fmt.Fprintf(&text, "  CRDs left to %s\n", adoption.CRDOwner)
		}
		var record []string
		for _, field := range slices.Sorted(maps.Keys(adoption.Record)) {
			if value := adoption.Record[field]; value != "" {
				record = append(record, fmt.Sprintf("%s=%s", field, value))
			}
		}
		fmt.Fprintf(&text, "  the record then: %s\n", strings.Join(record, ", "))
	}
	return text.String()
}

// DiffText compares two texts of one setting.
func DiffText(setting, before, after string) Change {
	context := udiff.DefaultContextLines
	// An overlay is shown whole, or its name could be out of sight.
	if setting == "nodeOverlays" {
		context = max(context, strings.Count(before, "\n"))
	}
	unified, _ := udiff.ToUnified("", "", before, udiff.Lines(before, after), context) // The edits are its own.
	return Change{setting, strings.TrimPrefix(unified, "--- \n+++ \n")}
}
