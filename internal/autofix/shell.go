package autofix

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// walk visits the nodes of a text. Pre Run's own parser goes first, since it bounds how deep they are.
func walk(text string, visit func(syntax.Node)) {
	if _, err := shell.Parse(text); err != nil {
		return
	}
	if file, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err == nil {
		syntax.Walk(file, func(node syntax.Node) bool { visit(node); return true })
	}
}

// renameVariable changes the name where it is set or exported, and not in a comment, a value or a file's name.
func renameVariable(s source, offset int, meant string) (string, bool) {
	text, name := s.text, s.variableAt(offset)
	var places []int
	walk(text, func(node syntax.Node) {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && node.Name.Value == name {
				places = append(places, int(node.Pos().Offset()))
			}
		case *syntax.CallExpr:
			for _, word := range node.Args {
				if word.Lit() == name && slices.Contains([]string{"read", "printf", "unset"}, node.Args[0].Lit()) {
					places = append(places, int(word.Pos().Offset()))
				}
			}
		}
	})
	slices.Sort(places)
	fixed := text
	for _, at := range slices.Backward(slices.Compact(places)) {
		fixed = respell(fixed, at, name, meant)
	}
	after, err := s.with(fixed)
	// If both names are set, one value would replace the other.
	if err != nil || name == "" || s.sets(meant) || after.sets(name) || !after.sets(meant) {
		return "", false
	}
	return fixed, true
}

// variableAt returns the variable that the command at an offset sets, or "" unless there is just one.
func (s source) variableAt(offset int) string {
	names := slices.DeleteFunc(s.environment.Names(), func(name string) bool {
		variable, _ := s.environment.Lookup(name)
		return variable.Offset != offset || name == "IFS"
	})
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

func (s source) sets(name string) bool {
	_, found := s.environment.Lookup(name)
	return found
}

// spansAround returns the parts that may hold the YAML around an offset: each pair of quotes or here-document, and all that a value came from.
func spansAround(text string, offset int, value shell.Value) (spans []span) {
	walk(text, func(node syntax.Node) {
		switch node := node.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted:
			spans = append(spans, span{int(node.Pos().Offset()) + 1, int(node.End().Offset()) - 1})
		case *syntax.Redirect:
			if node.Hdoc != nil && len(node.Hdoc.Parts) > 0 {
				spans = append(spans, hereDocument(text, int(node.Hdoc.Pos().Offset()), shell.Unquote(node.Word)))
			}
		}
	})
	slices.Reverse(spans) // Innermost first.
	spans = append(spans, span{value.Source(0), value.Source(len(value.String())) + 1})
	return slices.DeleteFunc(spans, func(found span) bool { return !found.holds(offset) || found.end > len(text) })
}

// hereDocument returns the whole lines from an offset up to the delimiter, with the tabs that <<- strips.
func hereDocument(text string, offset int, delimiter string) span {
	start := strings.LastIndex(text[:min(offset, len(text))], "\n") + 1
	end := start
	for line := range strings.Lines(text[start:]) {
		if strings.Trim(line, "\t\n") == delimiter {
			break
		}
		end += len(line)
	}
	return span{start, end}
}
