package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

func (r *reader) andOr(command *syntax.BinaryCmd) {
	goesOnAfter := truthOf(command.Op == syntax.AndStmt)
	r.choose(option{
		holds: func() truth {
			r.handling(func() { r.statement(command.X) })
			if goesOnAfter == yes {
				return r.succeeded
			}
			return r.succeeded.not()
		},
		body: func() {
			r.setStatus(goesOnAfter)
			r.statements([]*syntax.Stmt{command.Y})
		},
	}, option{always, func() { r.setStatus(goesOnAfter.not()) }})
}

// noneHolds is the last option of an if or a case.
func (r *reader) noneHolds() option { return option{always, func() { r.setStatus(yes) }} }

func (r *reader) ifClause(first *syntax.IfClause) {
	var options []option
	for clause := first; clause != nil; clause = clause.Else {
		options = append(options, option{
			holds: func() truth {
				if len(clause.Cond) == 0 {
					return yes
				}
				r.handling(func() { r.statements(clause.Cond) })
				return r.succeeded
			},
			body: func() {
				r.setStatus(truthOf(len(clause.Cond) > 0))
				r.statements(clause.Then)
			},
		})
	}
	r.choose(append(options, r.noneHolds())...)
}

func (r *reader) caseClause(clause *syntax.CaseClause) {
	r.sideEffects(clause.Word)
	subject := r.word(clause.Word, false)
	options := make([]option, len(clause.Items))
	for i, item := range clause.Items {
		options[i].holds = func() (matches truth) {
			for _, pattern := range item.Patterns {
				r.perhaps(func() { r.sideEffects(pattern) })
				matches = matches.or(r.matches(subject, pattern))
			}
			return matches
		}
		options[i].body = func() {
			if r.statements(item.Stmts); len(item.Stmts) == 0 {
				r.setStatus(yes)
			}
		}
	}
	if !slices.ContainsFunc(clause.Items, func(item *syntax.CaseItem) bool { return item.Op != syntax.Break }) {
		r.choose(append(options, r.noneHolds())...)
		return
	}
	// With ;& or ;;& several arms may run.
	for _, each := range options {
		each.holds()
		r.perhaps(each.body)
	}
	r.setStatus(maybe)
}

func (r *reader) forClause(clause *syntax.ForClause) {
	r.sideEffects(clause.Loop)
	words, overWords := clause.Loop.(*syntax.WordIter)
	jumps := r.mentions(clause, "break") || r.mentions(clause, "continue")
	if overWords && words.InPos.IsValid() && !clause.Select && !jumps {
		if items, counted := r.fields(words.Items); counted && r.canReread(clause, len(items)) {
			r.succeeded = yes
			for _, item := range items {
				r.proceed(func() { r.assign(words.Name.Value, item, words) })
				r.statements(clause.Do)
			}
			return
		}
	}
	r.loop(func() {
		if overWords {
			r.assign(words.Name.Value, doubtful("is a loop's variable"), words)
		}
		r.statements(clause.Do)
	})
}

// loop reads a body that runs any number of times. No variable is known within it.
func (r *reader) loop(body func()) {
	r.loops++
	r.perhaps(body)
	if r.loops == 1 {
		// A second turn sees the options and functions that the first one set.
		r.perhaps(body)
	}
	r.loops--
	r.setStatus(maybe)
}
