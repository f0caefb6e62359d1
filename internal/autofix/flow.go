package autofix

import (
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// unfold gives a line to each entry of the one-line maps above a path's last key, so that blocks can move in and out of them.
func unfold(source string, path values.Path) string {
	lines := strings.Split(source, "\n")
	for depth := 1; depth < len(path); depth++ {
		trail := find(lines, path[:depth])
		if len(trail) <= depth {
			break
		}
		parent := trail[depth]
		line := lines[parent.start]
		rest, _ := cutKey(line, parent.indent, path[depth-1])
		entries, comment, ok := flowEntries(strings.TrimSpace(rest))
		if !ok {
			continue
		}
		unfolded := []string{strings.TrimSuffix(line, rest) + comment}
		for _, entry := range entries {
			if entry = strings.TrimSpace(entry); entry != "" {
				unfolded = append(unfolded, parent.indent+indentStep+entry)
			}
		}
		lines = slices.Replace(lines, parent.start, parent.start+1, unfolded...)
	}
	return strings.Join(lines, "\n")
}

// flowEntries splits "{a: 1, b: [2, 3]} # rest" at its own commas.
func flowEntries(text string) (entries []string, rest string, ok bool) {
	if !strings.HasPrefix(text, "{") {
		return nil, "", false
	}
	var quote rune
	depth, start := 0, 1
	for i, char := range text {
		switch {
		case quote != 0:
			if char == quote {
				quote = 0
			}
		case char == '"' || char == '\'':
			quote = char
		case char == '{' || char == '[':
			depth++
		case char == ',' && depth == 1:
			entries, start = append(entries, text[start:i]), i+1
		case char == '}' || char == ']':
			if depth--; depth == 0 {
				return append(entries, text[start:i]), text[i+1:], true
			}
		}
	}
	return nil, "", false
}
