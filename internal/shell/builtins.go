package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// followedCommands are those whose usual meaning the reader relies on.
var followedCommands = []string{"export", "declare", "typeset", "readonly", "read", "set", "unset", "return", "cat", "command", "builtin", "command_not_found_handle"}

func (r *reader) call(call *syntax.CallExpr, redirects []*syntax.Redirect) {
	if len(call.Args) == 0 {
		for _, assignment := range call.Assigns {
			r.apply(assignment, r.assigned(assignment, false))
		}
		return
	}
	for _, assignment := range call.Assigns {
		r.assignScoped(assignment.Name.Value, r.script.Offset(assignment.Pos()))
	}
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = Unquote(word)
	}
	for len(words) > 1 && (words[0] == "command" || words[0] == "builtin") && words[1] != "-v" && words[1] != "-V" {
		words = slices.DeleteFunc(words[1:], func(word string) bool { return word == "--" })
	}
	if len(words) > 0 {
		r.run(words[0], words[1:], call, redirects)
	}
}

func (r *reader) run(name string, arguments []string, call *syntax.CallExpr, redirects []*syntax.Redirect) {
	switch name {
	case "set":
		r.set(arguments)
	case "unset":
		r.unset(arguments, call)
	case "read":
		r.read(arguments, call, redirects)
	case "return":
		if r.functionDepth == 0 {
			r.returned, r.mayHaveReturned = r.branches == 0, true
		}
	case "printf", "wait":
		if len(arguments) > 1 && (arguments[0] == "-v" || arguments[0] == "-p") && syntax.ValidName(arguments[1]) {
			r.assign(arguments[1], doubtful("comes from a command"), r.script.Offset(call.Pos()))
		} else if len(arguments) > 0 && (strings.HasPrefix(arguments[0], "-v") || strings.HasPrefix(arguments[0], "-p")) {
			r.opaque(call)
		}
	case "eval", "source", ".", "mapfile", "readarray", "getopts", "let", "export", "declare", "typeset", "readonly", "local":
		r.opaque(call)
	case "shopt":
		r.bewildered = r.bewildered || slices.ContainsFunc(arguments, func(word string) bool {
			return word == "expand_aliases" || word == "lastpipe" || word == "allexport" || word == "posix" || strings.Contains(word, Unknown)
		})
	case "enable":
		r.bewildered = true
	case "trap":
		r.bewildered = r.bewildered || slices.ContainsFunc(arguments, func(word string) bool { return strings.EqualFold(word, "DEBUG") || strings.EqualFold(word, "RETURN") })
	default:
		// A name with a slash is a file, which cannot set this shell's variables.
		computed := strings.ContainsAny(name, "$*?{") && !strings.Contains(name, "/")
		if computed || r.functions[name] && r.opaqueFunction {
			r.opaque(call)
		} else if r.functions[name] {
			r.calledAt = r.clock
		}
	}
}

// assigned returns the value on the right of an assignment. As the argument of a declaration, it is open to brace expansion.
func (r *reader) assigned(assignment *syntax.Assign, isArgument bool) Value {
	switch {
	case assignment.Array != nil || assignment.Index != nil:
		return doubtful("is an array")
	case assignment.Value == nil:
		return Value{}
	}
	r.remarkLostQuotes(assignment)
	return r.word(assignment.Value, isArgument)
}

func (r *reader) apply(assignment *syntax.Assign, value Value) {
	name := assignment.Name.Value
	if assignment.Append {
		// Nothing else holds the old pieces: an expansion copies them.
		longer := r.current(name)
		r.variable(name, 0).unread = false
		longer.join(value)
		value = longer
	}
	r.assign(name, value, r.script.Offset(assignment.Pos()))
	r.variables[name].odd = r.variables[name].odd || assignment.Array != nil || assignment.Index != nil
}

func (r *reader) declare(clause *syntax.DeclClause) {
	var set, cleared string
	var named []*syntax.Assign
	for _, argument := range clause.Args {
		if argument.Name != nil {
			named = append(named, argument)
			continue
		}
		word := Unquote(argument.Value)
		name, _, assigns := strings.Cut(word, "=")
		switch {
		case strings.HasPrefix(word, "-") && len(named) == 0 && !strings.Contains(word, Unknown):
			set += word[1:]
		case strings.HasPrefix(word, "+") && len(named) == 0 && !strings.Contains(word, Unknown):
			cleared += word[1:]
		case syntax.ValidName(name):
			// The name is in quotes, so the parser took it for a plain word.
			named = append(named, &syntax.Assign{Name: &syntax.Lit{Value: name, ValuePos: argument.Pos()}, Naked: !assigns, Array: &syntax.ArrayExpr{}})
		default:
			r.opaque(clause)
		}
	}
	variant := clause.Variant.Value
	if strings.ContainsAny(set, "fF") || variant != "export" && strings.Contains(set, "p") {
		return
	}
	r.bewildered = r.bewildered || variant != "export" && strings.Contains(set, "n")
	// Bash expands every argument before it assigns any.
	expanded := make([]Value, len(named))
	for i, assignment := range named {
		if expanded[i] = r.assigned(assignment, true); assignment.Array != nil {
			expanded[i] = doubtful("is an array, or has its name in quotes")
		}
	}
	for i, assignment := range named {
		variable := r.variable(assignment.Name.Value, r.script.Offset(assignment.Pos()))
		variable.odd = variable.odd || strings.ContainsAny(set, "aAilu") || variant == "local" && r.functionDepth == 0
		if !assignment.Naked {
			r.apply(assignment, expanded[i])
		} else if variable.Reach == Scoped {
			variable.assigned, variable.Reach = false, NotExported
		}
		if variable.assigned && strings.ContainsAny(set, "aA") {
			variable.Value = doubtful("is an array")
		}
		variable.odd = variable.odd || variant == "readonly" || strings.Contains(set, "r")
		r.declareReach(variable, variant, set, cleared, assignment.Naked)
	}
}

func (r *reader) declareReach(variable *Variable, variant, set, cleared string, naked bool) {
	switch {
	case variant == "export" && strings.Contains(set, "n"), strings.Contains(cleared, "x"):
		// Under set -a, the assignment may export it again.
		if !naked && r.allExport != NotExported {
			variable.Reach = MaybeExported
		} else if variable.Reach != Unset {
			r.setReach(variable, NotExported)
		}
	case variant == "export", strings.Contains(set, "x"):
		if variable.Reach == Unset {
			variable.Value = doubtful("is unset before it is exported")
		}
		r.setReach(variable, Exported)
	case naked && r.allExport != NotExported && variable.Reach != Exported:
		variable.Reach = MaybeExported
	}
}

func (r *reader) set(arguments []string) {
	for i, word := range arguments {
		if word == "--" || word == "-" || word == "" || !strings.ContainsAny(word[:1], "-+$") && (i == 0 || !strings.HasSuffix(arguments[i-1], "o")) {
			return
		}
		option, reach := word, Exported
		if word[0] != '-' && word[0] != '+' && i > 0 {
			option = arguments[i-1]
		}
		if strings.HasPrefix(option, "+") {
			reach = NotExported
		}
		switch isFlags := option == word; {
		case strings.Contains(word, Unknown), word == "posix", word == "keyword", isFlags && strings.ContainsAny(word, "kn"):
			r.bewildered = true
		case word == "allexport", isFlags && strings.Contains(word, "a"):
			if r.branches > 0 && r.allExport != reach {
				reach = MaybeExported
			}
			// A function can turn it on or off at any later point.
			r.allExport, r.bewildered = reach, r.bewildered || r.functionDepth > 0
		}
	}
}

func (r *reader) unset(arguments []string, call *syntax.CallExpr) {
	if slices.Contains(arguments, "-f") {
		return
	}
	for _, name := range arguments {
		switch {
		case strings.HasPrefix(name, "-"):
		case !syntax.ValidName(name):
			r.opaque(call)
		case r.branches > 0 || r.variable(name, 0).odd:
			if variable := r.variable(name, 0); variable.assigned || variable.Reach != NotExported {
				r.assignUnknown(name, call)
				variable.Reach = MaybeExported
			}
		default:
			variable := r.variable(name, 0)
			variable.Value, variable.Reach, variable.FromSource, variable.setAt = Value{}, Unset, false, r.clock
			variable.unread = false
		}
	}
}
