package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// sideEffects follows what expanding the words under a node does, apart from giving their values.
// It leaves the status of the last command substitution.
func (r *reader) sideEffects(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			r.subshell(func() {
				r.succeeded = yes
				r.statements(node.Stmts)
			})
			return false
		case *syntax.ProcSubst:
			r.perhaps(func() { r.handling(func() { r.subshell(func() { r.statements(node.Stmts) }) }) })
			return false
		case *syntax.ParamExp:
			return r.parameterEffects(node)
		case *syntax.BinaryTest:
			if node.Op == syntax.AndTest || node.Op == syntax.OrTest {
				r.sideEffects(node.X)
				r.perhaps(func() { r.sideEffects(node.Y) })
				return false
			}
		case *syntax.BinaryArithm:
			if slices.Contains(arithmeticAssignments, node.Op) {
				r.assignOperand(node.X)
			}
		case *syntax.UnaryArithm:
			if node.Op == syntax.Inc || node.Op == syntax.Dec {
				r.assignOperand(node.X)
			}
		case *syntax.LetClause:
			// Its arguments are often in quotes, where the parser does not look.
			r.opaque(node)
		case *syntax.Redirect:
			if node.N != nil && node.N.Value[0] == '{' {
				r.assignUnknown(node.N.Value[1:len(node.N.Value)-1], node)
			}
		}
		return true
	})
}

// parameterEffects reports whether the words within the expansion are still to be followed.
func (r *reader) parameterEffects(expansion *syntax.ParamExp) bool {
	if expansion.Param == nil {
		return true
	}
	name := expansion.Param.Value
	if r.usedAt[name] = r.clock; expansion.Excl {
		r.sharedAt = r.clock
	}
	if expansion.Exp == nil || fallbacks[expansion.Exp.Op] == noFallback {
		if _, absent := r.lookup(name); absent && r.noUnset == yes && isPlain(expansion) {
			r.remark(Missing, name, expansion)
			r.abort(expansion)
		}
		return true
	}
	kind, applies := fallbacks[expansion.Exp.Op], r.usesOperand(expansion)
	r.choose(option{func() truth { return applies }, func() {
		if expansion.Exp.Word != nil {
			r.sideEffects(expansion.Exp.Word)
		}
		switch {
		case kind == assignDefault && expansion.Excl:
			r.opaque(expansion)
		case kind == assignDefault:
			r.assignUnknown(name, expansion)
		case kind == errorIfMissing && applies == yes:
			r.remark(Missing, name, expansion)
			r.abort(expansion)
		}
	}}, option{always, func() {}})
	return false
}

var arithmeticAssignments = []syntax.BinAritOperator{
	syntax.Assgn, syntax.AddAssgn, syntax.SubAssgn, syntax.MulAssgn, syntax.QuoAssgn, syntax.RemAssgn,
	syntax.AndAssgn, syntax.OrAssgn, syntax.XorAssgn, syntax.ShlAssgn, syntax.ShrAssgn,
}

func (r *reader) assignOperand(operand syntax.ArithmExpr) {
	if word, ok := operand.(*syntax.Word); ok && syntax.ValidName(word.Lit()) {
		r.assignUnknown(word.Lit(), word)
	} else {
		r.opaque(operand)
	}
}
