package shell

import (
	"iter"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// Nodes yields each node, parents first, with the number of levels open at it.
// Unlike syntax.Walk it does not recurse, since a long pipeline is a tree as deep as it is long.
func (s *Script) Nodes() iter.Seq2[syntax.Node, int] { return nodesOf(s.File) }

func nodesOf(root syntax.Node) iter.Seq2[syntax.Node, int] {
	type visit struct {
		node  syntax.Node
		depth int
	}
	return func(yield func(syntax.Node, int) bool) {
		pending := []visit{{node: root}}
		for len(pending) > 0 {
			rest := len(pending) - 1
			parent := pending[rest]
			pending = pending[:rest]
			if !yield(parent.node, parent.depth) {
				return
			}
			syntax.Walk(parent.node, func(node syntax.Node) bool {
				if node == nil || node == parent.node {
					return true
				}
				child := visit{node, parent.depth}
				if opensLevel(parent.node, node) {
					child.depth++
				}
				pending = append(pending, child)
				return false
			})
			slices.Reverse(pending[rest:])
		}
	}
}
