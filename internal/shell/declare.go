package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// assigned returns the value on the right of an assignment. In a declaration's argument, braces expand.
func (r *reader) assigned(assignment *syntax.Assign, isArgument bool) Value {
	switch {
	case r.stray.cutShort[assignment]:
		return Value{Doubt: "is cut short", mayBeEmpty: true}
	case assignment.Array != nil || assignment.Index != nil:
		return doubtful("is an array, or has its name in quotes")
	case assignment.Value == nil:
		return Value{}
	}
	r.remarkLostQuotes(assignment)
	return r.word(assignment.Value, isArgument)
}

func (r *reader) apply(assignment *syntax.Assign, value Value) {
	name := assignment.Name.Value
	variable := r.variable(name, r.script.Offset(assignment.Pos()))
	if assignment.Append {
		// The pieces are appended to in place. An expansion copies them, and a branch leaves them no room.
		longer := r.current(name)
		if len(longer.pieces) == cap(longer.pieces) {
			longer = r.charge(longer)
		}
		longer.join(value)
		value, r.usedAt[name] = longer, r.clock
	}
	r.assign(name, value, assignment)
	variable.hasAttribute = variable.hasAttribute || assignment.Array != nil || assignment.Index != nil
}

// declaration is an export, a declare or one of their kin.
type declaration struct {
	variant string
	// set and cleared are the letters of its options.
	set, cleared string
	arguments    []*syntax.Assign
}

func parseDeclaration(clause *syntax.DeclClause) declaration {
	d := declaration{variant: clause.Variant.Value, arguments: clause.Args}
	for len(d.arguments) > 0 && d.arguments[0].Name == nil {
		switch word := Unquote(d.arguments[0].Value); {
		case strings.Contains(word, Unknown):
			return d
		case strings.HasPrefix(word, "-"):
			d.set += word[1:]
		case strings.HasPrefix(word, "+"):
			d.cleared += word[1:]
		default:
			return d
		}
		d.arguments = d.arguments[1:]
	}
	return d
}

func (d declaration) has(letters string) bool { return strings.ContainsAny(d.set, letters) }

func (d declaration) exports() bool { return d.variant == "export" || d.has("x") }

// setsVariables is false for one that prints, or that is about functions.
func (d declaration) setsVariables() bool {
	return !d.has("fF") && (d.variant == "export" || !d.has("p"))
}

// named returns an argument as an assignment, or nil if its name is not known to be one.
func named(argument *syntax.Assign) *syntax.Assign {
	if argument.Name != nil {
		return argument
	}
	// The parser takes a name in quotes for a plain word.
	name, _, assigns := strings.Cut(Unquote(argument.Value), "=")
	if !syntax.ValidName(name) {
		return nil
	}
	literal := &syntax.Lit{Value: name, ValuePos: argument.Pos()}
	return &syntax.Assign{Name: literal, Naked: !assigns, Array: &syntax.ArrayExpr{}}
}

func (r *reader) declare(clause *syntax.DeclClause) {
	d := parseDeclaration(clause)
	if r.succeeded = maybe; !d.setsVariables() {
		return
	}
	if d.variant == "local" && len(r.frames) == 0 {
		r.failBy(LocalOutside, clause)
		return
	}
	if d.variant != "export" && d.has("n") {
		r.giveUp(clause)
	}
	// Bash expands every argument before it assigns any.
	expanded := make([]Value, len(d.arguments))
	for i, argument := range d.arguments {
		if assignment := named(argument); assignment != nil && !assignment.Naked {
			expanded[i] = r.assigned(assignment, true)
		}
	}
	r.succeeded = yes
	for i, argument := range d.arguments {
		if assignment := named(argument); assignment != nil {
			r.declareOne(d, assignment, expanded[i])
		} else if !isRefused(argument) {
			r.opaque(clause)
		}
	}
	if remark, refused := r.stray.refused[clause]; refused && r.fail() && r.unsure == 0 {
		r.Remarks[remark].Fatal = true
	}
}

func (r *reader) declareOne(d declaration, assignment *syntax.Assign, value Value) {
	name := assignment.Name.Value
	switch {
	case len(r.frames) == 0, d.variant == "export", d.variant == "readonly":
	case d.has("g"):
		if r.hiddenBy(name) > 0 {
			r.giveUp(assignment)
		}
	case r.isLocal(name):
	case r.writable(name, assignment):
		r.hide(name)
	}
	variable := r.variable(name, r.script.Offset(assignment.Pos()))
	variable.hasAttribute = variable.hasAttribute || d.has("aAilu")
	if !assignment.Naked {
		r.apply(assignment, value)
	} else if variable.Reach == Scoped {
		variable.assigned, variable.Reach = false, NotExported
	}
	if d.has("aA") {
		variable.Value, variable.absent = doubtful("is an array"), false
	}
	variable.ReadOnly = variable.ReadOnly || d.variant == "readonly" || d.has("r")
	switch {
	case d.variant == "export" && d.has("n"), strings.Contains(d.cleared, "x"):
		// Under set -a, the assignment may export it again.
		if !assignment.Naked && r.allExport != no {
			variable.Reach = MaybeExported
		} else if variable.Reach != Unset {
			variable.Reach = NotExported
		}
	case d.exports():
		variable.Reach, variable.exportedAt = Exported, r.clock
	case assignment.Naked && r.allExport != no && variable.Reach != Exported:
		variable.Reach = MaybeExported
	}
}
