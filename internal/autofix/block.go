package autofix

import (
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const indentStep = "  "

// block is a key's own line and those under it, in YAML's block style.
type block struct {
	// Lines from start up to end are its, and comments is the first of the comment lines just above.
	comments, start, end int
	indent               string
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func isContent(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line != "---" && !strings.HasPrefix(line, "#")
}

// childIndent returns the indentation of the first key inside a block, if it has one.
func (b block) childIndent(lines []string) (string, bool) {
	if at := slices.IndexFunc(lines[b.start+1:b.end], isContent); at >= 0 {
		return indentOf(lines[b.start+1+at]), true
	}
	return "", false
}

// cutKey returns what follows the colon, if the line starts with the key.
func cutKey(line, indent, key string) (rest string, ok bool) {
	for _, quote := range []string{"", `"`, `'`, `\"`} {
		if rest, ok = strings.CutPrefix(line, indent+quote+key+quote+":"); ok {
			return rest, true
		}
	}
	return "", false
}

// find returns the blocks along a path, as far as it exists. The first is the whole document.
func find(lines []string, path values.Path) []block {
	found := []block{{start: -1, end: len(lines)}}
	for _, key := range path {
		parent := found[len(found)-1]
		indent, _ := parent.childIndent(lines)
		at := slices.IndexFunc(lines[parent.start+1:parent.end], func(line string) bool { _, ok := cutKey(line, indent, key); return ok })
		if at < 0 {
			break
		}
		start := parent.start + 1 + at
		child := block{comments: start, start: start, end: start + 1, indent: indent}
		for child.comments > parent.start+1 && strings.HasPrefix(lines[child.comments-1], indent+"#") {
			child.comments--
		}
		for i := start + 1; i < parent.end; i++ {
			// A list's dashes may stand level with its key.
			if strings.TrimSpace(lines[i]) != "" && (len(indentOf(lines[i])) > len(indent) || strings.HasPrefix(lines[i], indent+"- ")) {
				child.end = i + 1
			} else if isContent(lines[i]) {
				break
			}
		}
		found = append(found, child)
	}
	return found
}

// moveBlock moves a key with all that is under it, and with the comments above it. If it cannot find the key, it changes nothing.
func moveBlock(source string, from, to values.Path) string {
	lines := strings.Split(source, "\n")
	trail := find(lines, from)
	if len(trail) <= len(from) {
		return source
	}
	rootIndent, _ := trail[0].childIndent(lines)
	moved := trail[len(from)]
	taken := slices.Clone(lines[moved.comments:moved.end])
	taken[moved.start-moved.comments] = respell(lines[moved.start], len(moved.indent), from[len(from)-1], to[len(to)-1])
	lines = slices.Delete(lines, moved.comments, moved.end)

	// A key that moves to the top level takes the place of the one that it came out of, or follows it.
	at := moved.comments
	for depth := len(from) - 1; depth > 0; depth-- {
		parent := find(lines, from[:depth])[depth]
		if _, hasKeys := parent.childIndent(lines); hasKeys {
			at = find(lines, from[:1])[1].end
			break
		}
		at = parent.start
		if _, comment, ok := strings.Cut(lines[at], "#"); ok {
			taken = slices.Insert(taken, 0, moved.indent+"#"+comment)
		}
		lines = slices.Delete(lines, at, at+1)
	}

	existing, indent := find(lines, to[:len(to)-1]), rootIndent
	if parent := existing[len(existing)-1]; len(existing) > 1 {
		var hasKeys bool
		if indent, hasKeys = parent.childIndent(lines); !hasKeys {
			indent = parent.indent + indentStep
		}
		at = parent.end
	}
	var added []string
	for _, key := range to[len(existing)-1 : len(to)-1] {
		added, indent = append(added, indent+key+":"), indent+indentStep
	}
	for _, line := range taken {
		if strings.TrimSpace(line) != "" {
			line = indent + strings.TrimPrefix(line, moved.indent)
		}
		added = append(added, line)
	}
	return strings.Join(slices.Insert(lines, at, added...), "\n")
}
