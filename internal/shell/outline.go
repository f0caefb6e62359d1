package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// outline is what a script's text holds, whether or not a run gets there.
type outline struct {
	// expanded and assigned hold the names of variables.
	expanded, assigned map[string]bool
	functions          map[string]*syntax.FuncDecl
	// words has the offsets, in order, at which each word stands in a command.
	words map[string][]int
}

func (s *Script) outline() outline {
	o := outline{
		expanded: map[string]bool{}, assigned: map[string]bool{},
		functions: map[string]*syntax.FuncDecl{}, words: map[string][]int{},
	}
	for node := range s.Nodes() {
		switch node := node.(type) {
		case *syntax.ParamExp:
			if node.Param != nil {
				o.expanded[node.Param.Value] = true
			}
		case *syntax.Assign:
			if node.Name != nil && !node.Naked {
				o.assigned[node.Name.Value] = true
			}
		case *syntax.FuncDecl:
			if node.Name != nil {
				o.functions[node.Name.Value] = node
			}
		case *syntax.CallExpr:
			for _, argument := range node.Args {
				for word := range strings.FieldsSeq(Unquote(argument)) {
					o.words[word] = append(o.words[word], s.Offset(argument.Pos()))
				}
			}
		}
	}
	for _, offsets := range o.words {
		slices.Sort(offsets)
	}
	return o
}

// has reports whether a word stands in a command between two offsets.
func (o outline) has(word string, start, end int) bool {
	offsets := o.words[word]
	at, _ := slices.BinarySearch(offsets, start)
	return at < len(offsets) && offsets[at] < end
}

// mentions reports whether a word stands in a command under a node.
func (r *reader) mentions(node syntax.Node, word string) bool {
	return r.outline.has(word, r.script.Offset(node.Pos()), r.script.Offset(node.End()))
}
