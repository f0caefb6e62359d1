package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// Exports returns what the script exports, if it only assigns variables and every value is known without running it.
// Otherwise it returns a line, from 1, that only a run can follow. environment is what Read gave.
func (s *Script) Exports(environment Environment) (exported map[string]string, unknownLine int) {
	for _, statement := range s.File.Stmts {
		if !onlyAssigns(statement) {
			return nil, s.Position(statement.Pos()).Line
		}
	}
	var offsets []int
	if environment.Opaque >= 0 {
		offsets = append(offsets, environment.Opaque)
	}
	for _, remark := range environment.Remarks {
		if remark.Kind >= YAMLLine {
			offsets = append(offsets, remark.Offset)
		}
	}
	exported = map[string]string{}
	for name, variable := range environment.variables {
		switch {
		case variable.Reach == Unset:
		case !variable.Value.Known() || variable.Reach == MaybeExported || variable.ReadOnly:
			offsets = append(offsets, variable.Offset)
		case variable.Reach == Exported:
			exported[name] = variable.Value.String()
		}
	}
	if len(offsets) > 0 {
		return nil, PositionAt(s.text, slices.Min(offsets)).Line
	}
	return exported, 0
}

// onlyAssigns reports whether a statement does nothing but set variables or the shell's options.
func onlyAssigns(statement *syntax.Stmt) bool {
	if statement.Background || statement.Coprocess || statement.Negated || !onlyInline(statement.Redirs) {
		return false
	}
	switch command := statement.Cmd.(type) {
	case *syntax.DeclClause:
		return startsNothing(statement)
	case *syntax.CallExpr:
		assigns := len(command.Args) == 0 || slices.Contains([]string{"set", "unset", "read"}, nameOf(statement))
		return assigns && startsNothing(statement)
	case *syntax.BinaryCmd:
		// A read of a whole here-document fails at its end, so it is written with || true.
		isTrue := nameOf(command.Y) == "true" || nameOf(command.Y) == ":"
		return command.Op == syntax.OrStmt && nameOf(command.X) == "read" && onlyAssigns(command.X) &&
			isTrue && len(command.Y.Redirs) == 0 && startsNothing(command.Y)
	}
	return false
}

// startsNothing reports whether expanding a statement's words runs no command but the cat of a here-document.
func startsNothing(statement *syntax.Stmt) bool {
	for node := range syntax.Preorder(statement) {
		switch node := node.(type) {
		case *syntax.ProcSubst:
			return false
		case *syntax.CmdSubst:
			if len(node.Stmts) != 1 || !catsInline(node.Stmts[0]) {
				return false
			}
		}
	}
	return true
}

func catsInline(statement *syntax.Stmt) bool {
	call, _ := statement.Cmd.(*syntax.CallExpr)
	return nameOf(statement) == "cat" && len(call.Args) == 1 &&
		len(statement.Redirs) == 1 && onlyInline(statement.Redirs)
}

func onlyInline(redirects []*syntax.Redirect) bool {
	return !slices.ContainsFunc(redirects, func(redirect *syntax.Redirect) bool { return !isInline(redirect) })
}

// nameOf returns the name of a simple command, or "".
func nameOf(statement *syntax.Stmt) string {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}
