package shell

import (
	"fmt"

	"mvdan.cc/sh/v3/syntax"
)

// checkGrammar refuses what the parser lets through and bash does not.
func (s *Script) checkGrammar() error {
	for node := range s.Nodes() {
		switch node := node.(type) {
		case *syntax.Stmt:
			if word := strayKeyword(node); word != nil {
				return &SyntaxError{
					Position: s.Position(word.Pos()),
					Cause:    fmt.Sprintf("`%s` cannot start a command here", word.Lit()),
					Fix:      "Remove it, or check the `if`, `for` or `case` that it belongs to.",
				}
			}
		case *syntax.FuncDecl:
			if !startsWithCompound(node.Body) {
				return &SyntaxError{
					Position: s.Position(node.Body.Pos()),
					Cause:    "the body of this function is not in braces",
					Fix:      "Write it as `name() { command; }`, or call a function without `()`.",
				}
			}
		}
	}
	return nil
}

func strayKeyword(stmt *syntax.Stmt) *syntax.Word {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 || len(call.Args) == 0 {
		return nil
	}
	if name := call.Args[0].Lit(); name != "else" && name != "in" {
		return nil
	}
	return call.Args[0]
}

// startsWithCompound looks left because the parser puts all of `f() { a; } && b` in the function's body.
func startsWithCompound(stmt *syntax.Stmt) bool {
	for !stmt.Negated {
		switch command := stmt.Cmd.(type) {
		case *syntax.BinaryCmd:
			stmt = command.X
		case *syntax.Block, *syntax.Subshell, *syntax.IfClause, *syntax.WhileClause, *syntax.ForClause,
			*syntax.CaseClause, *syntax.TestClause, *syntax.ArithmCmd:
			return true
		default:
			return false
		}
	}
	return false
}
