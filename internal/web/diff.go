package web

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// diffLine is one line of a diff. Its Kind is setting, added, removed or context.
type diffLine struct{ Kind, Text string }

// diff compares two settings, each under its own name.
func diff(before, after settings.Settings) (lines []diffLine) {
	old, next := textsOf(before), textsOf(after)
	either := maps.Clone(old)
	maps.Copy(either, next)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		if old[name] == next[name] {
			continue
		}
		lines = append(lines, diffLine{"setting", name})
		const headings = 3
		for _, line := range strings.Split(strings.TrimSuffix(udiff.Unified("", "", old[name], next[name]), "\n"), "\n")[headings:] {
			kind := map[byte]string{'+': "added", '-': "removed"}[line[0]]
			if line[0] == '@' {
				line = " …"
			}
			lines = append(lines, diffLine{kind, line})
		}
	}
	return lines
}

// textsOf returns each setting that is set, as lines.
func textsOf(settings settings.Settings) map[string]string {
	var fields map[string]any
	encoded, _ := json.Marshal(settings) // Settings are stored as JSON.
	_ = json.Unmarshal(encoded, &fields)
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
