package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// maxRereadBytes bounds how much of a script is read again for its function calls and the turns of its loops.
const maxRereadBytes = 128 << 10

// reader follows a script's statements in order, as bash would. It gives up on a value wherever it would have to guess.
type reader struct {
	Environment
	flow
	script  *Script
	outline outline
	stray   strayText

	// undo holds each variable as it was before the current branch changed it. It is nil outside any branch.
	undo map[string]*Variable
	// functions holds each function's body, or nil if that depends on the path.
	functions map[string]*syntax.Stmt
	frames    []*frame

	// clock counts changes to variables. The fields below it hold its readings.
	clock    int
	opaqueAt int            // When a command may last have set any variable.
	sharedAt int            // When a program may last have read the exported ones.
	branchAt int            // When the current branch began.
	usedAt   map[string]int // When each variable was last expanded.

	// These count what lies around the current statement.
	unsure    int // Branches that may not run.
	loops     int // Loops of unknown length.
	subshells int
	// handled means that a failure of the current statement does not end the script.
	handled bool
	// gaveUp means that aliases, name references or the like have made every word uncertain.
	gaveUp bool
	// These count what has been used of maxWork, maxMatchWork and maxRereadBytes.
	work, matchWork, reread int
}

func (r *reader) statements(list []*syntax.Stmt) {
	for _, statement := range list {
		r.proceed(func() { r.statement(statement) })
	}
}

// proceed takes the next step, unless an earlier one has left the function or the shell.
func (r *reader) proceed(step func()) {
	switch returned, exited := r.returned, r.exited; {
	case r.left() == yes:
	case r.left() == maybe, r.loops > 0: // A loop may be left between any two steps.
		r.perhaps(func() {
			r.returned, r.exited = no, no
			step()
			r.returned, r.exited = r.returned.or(returned), r.exited.or(exited)
		})
	default:
		step()
	}
}

// setStatus gives a compound command its status, unless a return or an exit within it has done so.
func (r *reader) setStatus(succeeded truth) {
	if r.left() == no {
		r.succeeded = succeeded
	} else if r.left() == maybe {
		r.succeeded = r.succeeded.either(succeeded)
	}
}

func (r *reader) statement(statement *syntax.Stmt) {
	switch {
	case statement.Background || statement.Coprocess:
		r.handling(func() { r.subshell(func() { r.command(statement) }) })
		r.succeeded = yes
	case statement.Negated:
		r.handling(func() { r.command(statement) })
		r.setStatus(r.succeeded.not())
	default:
		isSimple := r.command(statement)
		// A failure that may not be reached is most likely meant, as in `test -f file || false`.
		if isSimple && r.succeeded == no && r.left() == no && r.fail() && r.unsure == 0 {
			r.remark(Fails, "", statement)
		}
	}
}

// command reports whether the statement is one whose failure set -e acts on.
func (r *reader) command(statement *syntax.Stmt) (isSimple bool) {
	for _, redirect := range statement.Redirs {
		r.sideEffects(redirect)
	}
	if isSimple = !r.compound(statement.Cmd); isSimple {
		r.simple(statement)
		if r.gaveUp {
			r.succeeded = maybe
		}
	}
	if slices.ContainsFunc(statement.Redirs, mayFail) {
		r.setStatus(r.succeeded.and(maybe))
	}
	return isSimple
}

func mayFail(redirect *syntax.Redirect) bool {
	return !isInline(redirect) && !slices.Contains([]string{"/dev/null", "1", "2"}, redirect.Word.Lit())
}

func (r *reader) simple(statement *syntax.Stmt) {
	switch command := statement.Cmd.(type) {
	case nil:
		r.succeeded = yes
	case *syntax.CallExpr:
		r.call(command, statement.Redirs)
	case *syntax.DeclClause:
		r.sideEffects(command)
		r.declare(command)
	case *syntax.Subshell:
		r.subshell(func() { r.statements(command.Stmts) })
	case *syntax.BinaryCmd:
		r.pipeline(command)
	case *syntax.TestClause:
		r.sideEffects(command)
		r.succeeded = r.conditional(command.X)
	case *syntax.CoprocClause:
		r.handling(func() { r.subshell(func() { r.statement(command.Stmt) }) })
		r.succeeded = yes
	default:
		r.sideEffects(command)
		r.succeeded = maybe
	}
}

// compound reads a command that is made of others in the same shell, and reports whether it is one.
func (r *reader) compound(command syntax.Command) bool {
	switch command := command.(type) {
	case *syntax.Block:
		r.statements(command.Stmts)
	case *syntax.BinaryCmd:
		if command.Op != syntax.AndStmt && command.Op != syntax.OrStmt {
			return false
		}
		r.andOr(command)
	case *syntax.IfClause:
		r.ifClause(command)
	case *syntax.CaseClause:
		r.caseClause(command)
	case *syntax.FuncDecl:
		r.define(command)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			r.statement(command.Stmt)
		}
	case *syntax.WhileClause:
		r.loop(func() {
			r.handling(func() { r.statements(command.Cond) })
			r.statements(command.Do)
		})
	case *syntax.ForClause:
		r.forClause(command)
	default:
		return false
	}
	return true
}

func (r *reader) handling(follow func()) {
	before := r.handled
	r.handled = true
	follow()
	r.handled = before
}

// fail notes that a command has failed, and reports whether that stops the run.
// So it does in a subshell, where the ERR trap of the install command passes it on.
func (r *reader) fail() bool {
	r.succeeded = no
	switch {
	case r.handled, r.errExit == no:
	case r.errExit == yes && !r.gaveUp:
		r.stopped, r.succeeded = true, yes
		return true
	case r.subshells > 0:
		r.exited = maybe
	}
	return false
}

// failBy notes a failure that cannot have been meant, with a remark unless the run is sure to get past it.
func (r *reader) failBy(cause RemarkKind, at syntax.Node) {
	if !r.handled && r.errExit != no {
		r.remark(cause, "", at)
	}
	r.fail()
}

// abort notes an error at which bash drops the command that it is in. If the run goes on, it is not known from where.
func (r *reader) abort(at syntax.Node) {
	if r.handled || r.errExit != yes || r.subshells > 0 {
		r.giveUp(at)
	} else {
		r.stopped = true
	}
}

func (r *reader) pipeline(command *syntax.BinaryCmd) {
	r.subshell(func() { r.command(command.X) })
	first := r.succeeded
	r.subshell(func() { r.command(command.Y) })
	// A writer that succeeds alone may still be killed when its reader ends.
	r.succeeded = r.succeeded.and(first.and(maybe).or(r.pipeFail.not()))
}

// canReread counts a node that is about to be read some more times against maxRereadBytes.
func (r *reader) canReread(node syntax.Node, times int) bool {
	size := times * max(1, r.script.Offset(node.End())-r.script.Offset(node.Pos()))
	if r.reread+size > maxRereadBytes {
		return false
	}
	r.reread += size
	return true
}
