package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// reader follows a script's statements in order, as bash would, and gives up on a value wherever it would have to guess.
type reader struct {
	Environment
	script  *Script
	watched []string

	// clock counts statements. opaqueAt and calledAt are the last at which anything, or a function, may have set variables.
	clock, opaqueAt, calledAt int
	// branches is how many constructs that may not run lie around the current statement. A function's body is one.
	branches, functionDepth int
	// handled means that a failure of the current statement does not end the script.
	handled   bool
	allExport Reach
	functions map[string]bool
	used      map[string]bool
	// opaqueFunction means that calling a function may set anything.
	opaqueFunction bool
	// bewildered means that aliases, name references or the like have made every word uncertain.
	bewildered bool
	// returned means that the script has surely ended, and mayHaveReturned that it has on some path.
	returned, mayHaveReturned bool
	// work counts the pieces and bytes that expansions have copied.
	work int
}

func (r *reader) statements(list []*syntax.Stmt) {
	for _, statement := range list {
		if r.returned {
			return
		}
		if r.mayHaveReturned {
			r.maybe(func() { r.statement(statement) })
		} else {
			r.statement(statement)
		}
	}
}

func (r *reader) statement(statement *syntax.Stmt) {
	r.clock++
	if statement.Background || statement.Coprocess {
		r.subshell(statement)
		return
	}
	for _, redirect := range statement.Redirs {
		r.sideEffects(redirect)
	}
	if statement.Negated {
		r.handling(func() { r.command(statement) })
	} else {
		r.command(statement)
	}
}

func (r *reader) command(statement *syntax.Stmt) {
	switch command := statement.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		r.sideEffects(command)
		r.call(command, statement.Redirs)
	case *syntax.DeclClause:
		r.sideEffects(command)
		r.declare(command)
	case *syntax.Block:
		r.statements(command.Stmts)
	case *syntax.Subshell, *syntax.CoprocClause:
		r.subshell(command)
	case *syntax.BinaryCmd:
		r.binary(command)
	case *syntax.IfClause:
		r.ifClause(command)
	case *syntax.FuncDecl:
		r.function(command)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			r.statement(command.Stmt)
		}
	case *syntax.WhileClause:
		r.loop(slices.Concat(command.Cond, command.Do))
	case *syntax.ForClause:
		r.sideEffects(command.Loop)
		if words, ok := command.Loop.(*syntax.WordIter); ok {
			r.maybe(func() { r.assign(words.Name.Value, doubtful("is a loop's variable"), r.script.Offset(words.Pos())) })
		}
		r.loop(command.Do)
	case *syntax.CaseClause:
		r.sideEffects(command.Word)
		for _, item := range command.Items {
			for _, pattern := range item.Patterns {
				r.sideEffects(pattern)
			}
			r.maybe(func() { r.statements(item.Stmts) })
		}
	default:
		r.sideEffects(command)
	}
}

func (r *reader) binary(command *syntax.BinaryCmd) {
	if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
		r.subshell(command)
		return
	}
	r.handling(func() { r.statement(command.X) })
	r.maybe(func() { r.statement(command.Y) })
}

func (r *reader) loop(body []*syntax.Stmt) {
	r.maybe(func() { r.handling(func() { r.statements(body) }) })
}

func (r *reader) ifClause(clause *syntax.IfClause) {
	before, always := r.fromSource(), slices.Repeat([]bool{true}, len(r.watched))
	r.branches++
	hasElse := false
	for ; clause != nil; clause = clause.Else {
		hasElse = len(clause.Cond) == 0
		r.setFromSource(before)
		r.handling(func() { r.statements(clause.Cond) })
		r.statements(clause.Then)
		always = both(always, r.fromSource())
	}
	r.branches--
	if !hasElse {
		always = both(always, before)
	}
	r.setFromSource(always)
}

// maybe follows statements that may not run.
func (r *reader) maybe(follow func()) {
	before := r.fromSource()
	r.branches++
	follow()
	r.branches--
	r.setFromSource(both(before, r.fromSource()))
}

func (r *reader) handling(follow func()) {
	before := r.handled
	r.handled = true
	follow()
	r.handled = before
}

func (r *reader) fromSource() []bool {
	flags := make([]bool, len(r.watched))
	for i, name := range r.watched {
		flags[i] = r.variables[name] != nil && r.variables[name].FromSource
	}
	return flags
}

func (r *reader) setFromSource(flags []bool) {
	for i, name := range r.watched {
		if variable, ok := r.variables[name]; ok {
			variable.FromSource = flags[i]
		}
	}
}

func both(a, b []bool) []bool {
	for i := range a {
		a[i] = a[i] && b[i]
	}
	return a
}

func (r *reader) function(declaration *syntax.FuncDecl) {
	if declaration.Name != nil {
		r.functions[declaration.Name.Value] = true
		r.bewildered = r.bewildered || slices.Contains(followedCommands, declaration.Name.Value)
	}
	r.functionDepth++
	r.maybe(func() { r.statement(declaration.Body) })
	r.functionDepth--
}

// subshell notes the assignments under a node, none of which last.
func (r *reader) subshell(root syntax.Node) {
	for node := range nodesOf(root) {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && !node.Naked {
				r.assignScoped(node.Name.Value, r.script.Offset(node.Pos()))
			}
		case *syntax.ParamExp:
			if node.Param != nil {
				r.use(node.Param.Value)
			}
		}
	}
}

// sideEffects gives up on the variables that expansions and arithmetic under a node may assign.
func (r *reader) sideEffects(root syntax.Node) {
	for node := range nodesOf(root) {
		switch node := node.(type) {
		case *syntax.ParamExp:
			if node.Param == nil {
				continue
			}
			r.use(node.Param.Value)
			if node.Exp != nil && (node.Exp.Op == syntax.AssignUnset || node.Exp.Op == syntax.AssignUnsetOrNull) {
				r.assignUnknown(node.Param.Value, node)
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
	}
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

func (r *reader) assignUnknown(name string, at syntax.Node) {
	r.assign(name, Value{Doubt: "is computed", mayBeEmpty: true}, r.script.Offset(at.Pos()))
}

// opaque gives up on every variable that has been set so far.
func (r *reader) opaque(at syntax.Node) {
	r.clock++
	r.Opaque, r.opaqueAt = r.script.Offset(at.Pos()), r.clock
	r.opaqueFunction = r.opaqueFunction || r.functionDepth > 0
	r.clock++
}
