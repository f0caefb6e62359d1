package web

import (
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// diffLine is one line of a diff. Its Kind is setting, added or removed, or "" for context.
type diffLine struct{ Kind, Text string }

// diff compares two settings, each under its own name. It passes over line ends.
func diff(before, after settings.Settings) (lines []diffLine) {
	for _, change := range settings.Diff(before, after) {
		if change.Diff != "" {
			lines = append(lines, linesOf(change)...)
		}
	}
	return lines
}

func linesOf(change settings.Change) []diffLine {
	lines := []diffLine{{"setting", change.Setting}}
	if change.Diff == "" {
		return append(lines, diffLine{Text: " Only line ends differ."})
	}
	for _, line := range strings.Split(strings.TrimSuffix(change.Diff, "\n"), "\n")[1:] {
		kind := map[byte]string{'+': "added", '-': "removed"}[line[0]]
		if line[0] == '@' {
			line = " …"
		}
		lines = append(lines, diffLine{kind, line})
	}
	return lines
}
