// Package mend applies a finding's suggestion to Pre Run, and leaves its comments and layout as they are. It does no I/O.
package mend

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/prerun"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

var (
	leadingName = regexp.MustCompile(`^\w+`)
	leadingKey  = regexp.MustCompile(`^(["']?)[\w./-]+`)
)

// Apply returns normalized Pre Run with the suggestion carried out. It reports false if there is none, or if it cannot be sure of the result.
func Apply(text string, finding check.Finding) (string, bool) {
	if finding.Suggestion == "" || finding.Field != check.PreRun || finding.Line == 0 {
		return "", false
	}
	offset := offsetOf(text, finding.Line, finding.Column)
	switch finding.Code {
	case check.MisspeltVariable:
		name := leadingName.FindString(text[offset:])
		return regexp.MustCompile(`\b`+name+`\b`).ReplaceAllLiteralString(text, finding.Suggestion), name != ""
	case check.UnknownKey:
		return moveKey(text, offset, finding)
	default:
		// A misspelt field stays where it is.
		meant := finding.Suggestion[strings.LastIndex(finding.Suggestion, ".")+1:]
		return text[:offset] + leadingKey.ReplaceAllString(text[offset:], "${1}"+meant), leadingKey.MatchString(text[offset:])
	}
}

func offsetOf(text string, line, column int) int {
	lines := strings.SplitAfter(text, "\n")
	line = min(line, len(lines))
	characters := []rune(lines[line-1])
	return len(strings.Join(lines[:line-1], "")) + len(string(characters[:min(column-1, len(characters))]))
}

// written is one values variable as Pre Run has it.
type written struct {
	yaml string
	tree values.Tree
	// start and end enclose its text in Pre Run.
	start, end int
}

func read(text, name string) (written, bool) {
	script, err := prerun.Parse(text)
	if err != nil {
		return written{}, false
	}
	variable, _ := script.Read().Lookup(name)
	found := written{yaml: variable.Value.String(), start: variable.Value.Source(0)}
	found.end = variable.Value.Source(len(found.yaml)) + 1
	// Strict decoding refuses the duplicate key that a move can make.
	err = yaml.UnmarshalStrict([]byte(found.yaml), &found.tree)
	return found, err == nil && found.yaml != "" && found.start < found.end && found.end <= len(text)
}

// moveKey tries each way of editing, gentlest first, and takes the first whose result reads as it should.
func moveKey(text string, offset int, finding check.Finding) (string, bool) {
	for _, component := range []values.Component{values.NA, values.WA} {
		name := component.Names().ValuesVariable
		before, ok := read(text, name)
		from, to := split(before.tree, finding.Path), values.Path(strings.Split(finding.Suggestion, "."))
		if !ok || from == nil || offset < before.start || offset >= before.end {
			continue
		}
		value, _ := from.Lookup(before.tree)
		wanted := loader.MergeMaps(withoutEmptied(before.tree, from), to.With(nil, value))
		source := text[before.start:before.end]
		edits := []string{
			source[:offset-before.start] + leadingKey.ReplaceAllString(source[offset-before.start:], "${1}"+to[len(to)-1]),
			moveBlock(source, from, to),
		}
		// Writing it all anew is for flow style, and only where no comment or variable would be lost.
		if anew, err := yaml.Marshal(wanted); err == nil && source == before.yaml && !strings.ContainsAny(source, "#&") {
			edits = append(edits, "\n"+string(anew))
		}
		for _, edit := range edits {
			mended := text[:before.start] + edit + text[before.end:]
			if after, ok := read(mended, name); ok && reflect.DeepEqual(after.tree, wanted) {
				return mended, true
			}
		}
	}
	return "", false
}

// split finds the keys of a dotted path in a tree, where a key may hold dots of its own.
func split(tree values.Tree, dotted string) values.Path {
	if _, ok := tree[dotted]; ok {
		return values.Path{dotted}
	}
	for key, value := range tree {
		child, _ := value.(values.Tree)
		if rest, ok := strings.CutPrefix(dotted, key+"."); ok {
			if below := split(child, rest); below != nil {
				return slices.Insert(below, 0, key)
			}
		}
	}
	return nil
}

// withoutEmptied removes a path, and each parent that then holds nothing.
func withoutEmptied(tree values.Tree, path values.Path) values.Tree {
	tree = path.Without(tree)
	if parent, _ := path[:len(path)-1].Lookup(tree); len(path) > 1 && len(parent.(values.Tree)) == 0 {
		return withoutEmptied(tree, path[:len(path)-1])
	}
	return tree
}
