package shell

import (
	"fmt"
	"io"
	"runtime"

	"mvdan.cc/sh/v3/syntax"
)

// MaxDepth is how many compound commands, substitutions and parentheses may lie inside one another.
const MaxDepth = 100

// maxFrames is far more than MaxDepth levels take, because the parser also recurses
// for each && within [[ ]]. It leaves room for thousands of those.
const maxFrames = 20_000

// DepthError is returned for a text nested past MaxDepth.
type DepthError struct {
	Position Position // Unknown when the parser had to be stopped.
}

func (e *DepthError) Error() string {
	return fmt.Sprintf("text is nested more than %d levels deep", MaxDepth)
}

// stackGuard ends the parser's input once the stack is deep. The parser has no limit of its own, and a
// stack overflow cannot be recovered. It reads 1 KiB at a time, which bounds how far it can overshoot.
type stackGuard struct {
	text    io.Reader
	tripped bool
}

func (g *stackGuard) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if g.tripped || runtime.Callers(maxFrames, frame[:]) > 0 {
		g.tripped = true
		return 0, io.EOF
	}
	return g.text.Read(p)
}

func (s *Script) checkDepth() error {
	for node, depth := range s.Nodes() {
		if depth > MaxDepth {
			return &DepthError{Position: s.Position(node.Pos())}
		}
	}
	return nil
}

// opensLevel reports whether a reader would see node as nested. The tree is also deep where the text is flat:
// in a chain of operators, and of elif.
func opensLevel(parent, node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.IfClause:
		_, isElse := parent.(*syntax.IfClause)
		return !isElse
	case *syntax.ParamExp:
		return node.Exp != nil || node.Repl != nil || node.Slice != nil || node.Index != nil
	case *syntax.Subshell, *syntax.Block, *syntax.WhileClause, *syntax.ForClause, *syntax.CaseClause,
		*syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.ParenArithm, *syntax.ParenTest:
		return true
	}
	return false
}
