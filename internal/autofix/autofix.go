// Package autofix edits Pre Run and stored values: it fixes a finding, or merges values in. It leaves comments and
// layout as they are, and reads every result back. It does no I/O.
package autofix

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/spelling"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const quotes = `\"'`

var leadingName = regexp.MustCompile(`^[\w-]+`)

// Apply returns the normalized text that a finding is about, with the finding fixed. It reports false if there is no
// fix, if it would replace something else that was written, or if it cannot be sure of the result.
// A finding in a value set has none: the text is a cluster's own.
func Apply(text string, record values.Record, finding check.Finding) (string, bool) {
	if finding.Suggestion == "" && finding.Code != check.Overwritten || finding.Line == 0 || finding.Set != "" {
		return "", false
	}
	offset := offsetOf(text, finding.Line, finding.Column)
	switch finding.Field {
	case check.NAValues, check.WAValues:
		return fixValues(text, storedValuesIn, offset, finding)
	case check.PreRun:
		return fixPreRun(text, record, offset, finding)
	}
	return "", false
}

func fixPreRun(text string, record values.Record, offset int, finding check.Finding) (string, bool) {
	before, err := readSource(text, record)
	if err != nil {
		return "", false
	}
	switch finding.Code {
	case check.Overwritten:
		return mergeExports(before, offset)
	case check.MisspeltVariable:
		return renameVariable(before, offset, finding.Suggestion)
	}
	return fixValues(text, before.valuesIn, offset, finding)
}

func fixValues(text string, valuesIn valuesReader, offset int, finding check.Finding) (string, bool) {
	if finding.Code == check.UnknownKey {
		return moveKey(text, valuesIn, offset, finding)
	}
	return renameField(text, valuesIn, offset, finding)
}

func offsetOf(text string, line, column int) int {
	lines := strings.SplitAfter(text, "\n")
	line = min(line, len(lines))
	characters := []rune(lines[line-1])
	return len(strings.Join(lines[:line-1], "")) + len(string(characters[:min(max(column-1, 0), len(characters))]))
}

// respell replaces the key at an offset, which may be that of its opening quote.
func respell(text string, offset int, key, meant string) string {
	rest := strings.TrimLeft(text[offset:], quotes)
	if !strings.HasPrefix(rest, key) {
		return text
	}
	return text[:len(text)-len(rest)] + meant + rest[len(key):]
}

// renameField is for a misspelt field of a Kubernetes object, which stays where it is.
func renameField(text string, valuesIn valuesReader, offset int, finding check.Finding) (string, bool) {
	key, meant := leadingName.FindString(strings.TrimLeft(text[offset:], quotes)), finding.Suggestion[strings.LastIndex(finding.Suggestion, ".")+1:]
	if spelling.Nearest(key, []string{meant}) == "" {
		return "", false // The field is not written here, but comes from a variable or an alias.
	}
	fixed := respell(text, offset, key, meant)
	before, after := valuesIn(text), valuesIn(fixed)
	// Values that can no longer be read have got the field twice.
	broken := before[0].tree != nil && after[0].tree == nil || before[1].tree != nil && after[1].tree == nil
	if fixed == text || broken {
		return "", false
	}
	return fixed, true
}

// moveKey tries each way of editing, gentlest first, and takes the first whose result reads as it should.
func moveKey(text string, valuesIn valuesReader, offset int, finding check.Finding) (string, bool) {
	before := valuesIn(text)
	for i, own := range before {
		from, to := own.ends(finding)
		if from == nil {
			continue
		}
		moves, free := movesOf(own.tree, from, to)
		if !free {
			continue
		}
		wanted := own.tree
		for _, step := range moves {
			value, _ := step.from.Lookup(wanted)
			wanted = step.to.With(withoutEmptied(wanted, step.from), value)
		}
		edits := []string{respell(text, offset, from[len(from)-1], to[len(to)-1])}
		for _, around := range own.spansAround(offset) {
			for _, edit := range rearranged(text[around.start:around.end], own.yaml, moves, wanted) {
				edits = append(edits, text[:around.start]+edit+text[around.end:])
			}
		}
		for _, fixed := range edits {
			// Both variables may be made from one text, and the other's chart may read the key as it is.
			if after := valuesIn(fixed); reflect.DeepEqual(after[i].tree, wanted) && after[1-i].yaml == before[1-i].yaml {
				return fixed, true
			}
		}
	}
	return "", false
}

// rearranged returns what source, the text of a value, might be after the moves.
func rearranged(source, value string, moves []move, wanted values.Tree) []string {
	moved := source
	for _, step := range moves {
		moved = moveBlock(unfold(unfold(moved, step.from), step.to), step.from, step.to)
	}
	// Writing it all anew is for a document in flow style, and only where no comment, anchor or variable would be lost.
	source = strings.TrimSpace(source)
	if anew, err := yaml.Marshal(wanted); err == nil && source == strings.TrimSpace(value) && strings.HasPrefix(source, "{") && !strings.ContainsAny(source, "#&") {
		return []string{moved, "\n" + string(anew)}
	}
	return []string{moved}
}

// destination reads a dotted suggestion, whose last key may hold dots of its own.
func destination(from values.Path, suggestion string) values.Path {
	key := from[len(from)-1]
	if parent, kept := strings.CutSuffix(suggestion, "."+key); kept && strings.Contains(key, "/") {
		return append(strings.Split(parent, "."), key)
	}
	return strings.Split(suggestion, ".")
}

type move struct{ from, to values.Path }

// movesOf returns one move, or those that merge a map into one that is there already. It reports false if a value is in the way.
func movesOf(tree values.Tree, from, to values.Path) (moves []move, free bool) {
	rest := from.Without(tree)
	for depth := 1; depth < len(to); depth++ {
		parent, _ := to[:depth].Lookup(rest)
		if _, isMap := parent.(values.Tree); parent != nil && !isMap {
			return nil, false
		}
	}
	if _, taken := otherForm(to).Lookup(rest); taken {
		return nil, false
	}
	there, taken := to.Lookup(rest)
	if !taken {
		return []move{{from, to}}, true
	}
	value, _ := from.Lookup(tree)
	children, _ := value.(values.Tree)
	if _, isMap := there.(values.Tree); !isMap || len(children) == 0 || to.Contains(from) {
		return nil, false
	}
	for _, key := range slices.Sorted(maps.Keys(children)) {
		inner, free := movesOf(tree, from.Child(key), to.Child(key))
		if !free {
			return nil, false
		}
		moves = append(moves, inner...)
	}
	return moves, true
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
	parent, _ := path[:len(path)-1].Lookup(tree)
	if keys, isMap := parent.(values.Tree); len(path) > 1 && isMap && len(keys) == 0 {
		return withoutEmptied(tree, path[:len(path)-1])
	}
	return tree
}
