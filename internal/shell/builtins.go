package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// environmentReaders are the usual programs that can do anything with a variable that is exported to them.
var environmentReaders = []string{"env", "printenv", "envsubst", "bash", "sh", "python", "python3", "yq", "jq"}

func (r *reader) call(call *syntax.CallExpr, redirects []*syntax.Redirect) {
	if len(call.Args) == 0 {
		r.succeeded = yes
		for _, assignment := range call.Assigns {
			r.sideEffects(assignment)
			r.apply(assignment, r.assigned(assignment, false))
		}
		return
	}
	r.sideEffects(call)
	for _, assignment := range call.Assigns {
		if r.writable(assignment.Name.Value, assignment) {
			r.assignScoped(assignment.Name.Value, r.script.Offset(assignment.Pos()))
		}
	}
	words := call.Args
	name := Unquote(words[0])
	if body, ok := r.functions[name]; ok {
		r.invoke(body, call)
		return
	}
	r.findEarlyCall(name, call)
	for len(words) > 1 && (name == "command" || name == "builtin" || name == "--" || name == "-p") {
		words = words[1:]
		name = Unquote(words[0])
	}
	r.run(name, words[1:], call, redirects)
}

func (r *reader) run(name string, words []*syntax.Word, call *syntax.CallExpr, redirects []*syntax.Redirect) {
	arguments := make([]string, len(words))
	for i, word := range words {
		arguments[i] = Unquote(word)
	}
	previous := r.succeeded
	r.succeeded = maybe
	switch name {
	case ":", "true", "echo":
		r.succeeded = yes
	case "false":
		r.succeeded = no
	case "test", "[":
		r.succeeded = r.test(name, words)
	case "set":
		r.set(arguments, call)
	case "shift":
		r.forgetArguments()
	case "unset":
		r.unset(arguments, call)
	case "read":
		r.read(arguments, call, redirects)
	case "return":
		r.leave(r.status(words, previous), call)
	case "exit":
		r.exit(r.status(words, previous), call)
	case "exec":
		if slices.ContainsFunc(arguments, func(word string) bool { return !strings.HasPrefix(word, "-") }) {
			r.exit(maybe, call)
		}
	case "printf", "wait":
		r.assignByOption(arguments, call)
	case "eval", "source", ".", "mapfile", "readarray", "getopts", "let",
		"export", "declare", "typeset", "readonly", "local":
		r.opaque(call)
	case "shopt", "trap", "enable":
		if slices.ContainsFunc(arguments, func(word string) bool { return changesBash(name, word) }) {
			r.giveUp(call)
		}
	default:
		// A name with a slash is a file, which cannot set this shell's variables.
		if strings.Contains(name, "/") || slices.Contains(environmentReaders, name) {
			r.sharedAt = r.clock
		} else if strings.ContainsAny(name, "$*?{") && !r.stray.commands[call] {
			r.opaque(call)
		}
	}
}

// assignByOption follows printf -v and wait -p.
func (r *reader) assignByOption(arguments []string, call *syntax.CallExpr) {
	switch {
	case len(arguments) == 0, !strings.HasPrefix(arguments[0], "-v") && !strings.HasPrefix(arguments[0], "-p"):
	case len(arguments) > 1 && len(arguments[0]) == len("-v") && syntax.ValidName(arguments[1]):
		r.assign(arguments[1], doubtful("comes from a command"), call)
	default:
		r.opaque(call)
	}
}

// changesBash reports whether an argument of shopt, trap or enable changes what later commands mean.
func changesBash(command, word string) bool {
	switch command {
	case "enable":
		return true
	case "trap":
		return strings.EqualFold(word, "DEBUG") || strings.EqualFold(word, "RETURN")
	}
	options := []string{"expand_aliases", "lastpipe", "nocasematch", "localvar_inherit", "localvar_unset"}
	isSetOption := strings.HasPrefix(word, "-") && strings.Contains(word, "o")
	return isSetOption || slices.Contains(options, word) || strings.Contains(word, Unknown)
}

// status reads the argument of a return or an exit.
func (r *reader) status(words []*syntax.Word, previous truth) truth {
	if len(words) == 0 {
		return previous
	}
	if number, err := strconv.ParseUint(r.word(words[0], false).String(), 10, 8); err == nil && len(words) == 1 {
		return truthOf(number == 0)
	}
	return maybe
}

// leave follows a return. Outside a function it ends the script, whose status counts as a command's does.
func (r *reader) leave(succeeded truth, call *syntax.CallExpr) {
	r.succeeded = succeeded
	switch {
	case len(r.frames) > 0, r.subshells > 0:
	case succeeded == no && r.errExit == yes:
		if r.stopped, r.succeeded = true, yes; len(call.Args) == 1 {
			r.remark(FailingReturn, "", call)
		} else if r.unsure == 0 {
			r.remark(Fails, "", call)
		}
		return
	case r.branchAt == 0 && r.script.File.Stmts[len(r.script.File.Stmts)-1].Pos().After(call.Pos()):
		r.remark(Returns, "", call)
	}
	r.returned = yes
}

// exit follows an exit or an exec. One that may not be reached is taken to be meant, if it reports a failure.
func (r *reader) exit(succeeded truth, call *syntax.CallExpr) {
	if r.subshells > 0 {
		r.succeeded, r.exited = succeeded, yes
		return
	}
	if r.unsure == 0 || succeeded == yes || r.mentions(call, "exec") {
		r.remark(Exits, "", call)
	}
	r.succeeded, r.stopped = yes, true
}

var optionLetters = map[rune]string{'a': "allexport", 'e': "errexit", 'u': "nounset", 'k': "keyword", 'n': "noexec"}

func (r *reader) set(arguments []string, call *syntax.CallExpr) {
	r.succeeded = yes
	for len(arguments) > 0 {
		word := arguments[0]
		if strings.HasPrefix(word, Unknown) {
			r.giveUp(call)
		}
		if len(word) < 2 || word == "--" || word[0] != '-' && word[0] != '+' {
			r.forgetArguments()
			return
		}
		arguments = arguments[1:]
		for _, letter := range word[1:] {
			name := optionLetters[letter]
			if letter == 'o' && len(arguments) > 0 {
				name, arguments = arguments[0], arguments[1:]
			}
			if strings.Contains(word+name, Unknown) {
				r.giveUp(call)
			}
			r.setOption(name, truthOf(word[0] == '-'), call)
		}
	}
}

func (r *reader) setOption(name string, on truth, call *syntax.CallExpr) {
	switch name {
	case "allexport":
		r.allExport = on
	case "nounset":
		r.noUnset = on
	case "pipefail":
		r.pipeFail = on
	case "errexit":
		// It is the outermost shell's option that decides whether a failure stops the run.
		if r.subshells == 0 {
			r.errExit = on
		} else if r.errExit != yes {
			r.errExit = maybe
		}
	case "posix", "keyword", "noexec":
		if on == yes {
			r.giveUp(call)
		}
	}
}

func (r *reader) unset(arguments []string, call *syntax.CallExpr) {
	r.succeeded = yes
	for _, name := range arguments {
		if _, ok := r.functions[name]; ok && !slices.Contains(arguments, "-v") {
			r.functions[name] = nil
		}
		switch {
		case strings.HasPrefix(name, "-"), slices.Contains(arguments, "-f"):
		case !syntax.ValidName(name):
			r.opaque(call)
		case r.hiddenBy(name) > 0 && !r.isLocal(name):
			// This may uncover the variable that a caller has hidden.
			r.giveUp(call)
		case r.writable(name, call):
			variable := r.variable(name, r.script.Offset(call.Pos()))
			r.clear(variable)
			variable.Reach = Unset
		}
	}
}
