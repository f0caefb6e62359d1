package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// readCall is what the arguments of the read builtin ask for.
type readCall struct {
	names []string
	// raw is -r, and whole is -d ''. plain means that it has no other option.
	raw, whole, plain bool
}

func parseRead(arguments []string) readCall {
	call := readCall{plain: true}
	for len(arguments) > 0 && strings.HasPrefix(arguments[0], "-") {
		flags := arguments[0][1:]
		arguments = arguments[1:]
		at := strings.IndexAny(flags, "adinNptu")
		if at < 0 {
			call.raw = call.raw || strings.Contains(flags, "r")
			continue
		}
		operand := flags[at+1:]
		if operand == "" && len(arguments) > 0 {
			operand, arguments = arguments[0], arguments[1:]
		}
		call.raw = call.raw || strings.Contains(flags[:at], "r")
		if flags[at] == 'd' && operand == "" {
			call.whole = true
		} else if call.plain = false; flags[at] == 'a' {
			call.names = append(call.names, operand)
		}
	}
	call.names = append(call.names, arguments...)
	return call
}

func (r *reader) read(arguments []string, call *syntax.CallExpr, redirects []*syntax.Redirect) {
	asked := parseRead(arguments)
	for _, name := range asked.names {
		if !syntax.ValidName(name) {
			r.opaque(call)
			continue
		}
		value := doubtful("is read from a file or the keyboard")
		if asked.plain && len(asked.names) == 1 {
			value = r.readValue(asked, call, redirects, name)
		}
		r.assign(name, value, call)
	}
	if r.succeeded = maybe; !asked.plain || len(redirects) != 1 || redirects[0].N != nil {
		return
	}
	// What a program writes may hold the NUL at which -d '' stops. Text does not.
	_, fromProgram := redirects[0].Word.Parts[0].(*syntax.ProcSubst)
	switch input := r.input(redirects); {
	case asked.whole && !fromProgram && (isInline(redirects[0]) || redirects[0].Op == syntax.RdrIn):
		r.failBy(FailingRead, call)
	case input.Known() && asked.raw:
		r.succeeded = truthOf(strings.Contains(input.String(), "\n"))
	}
}

// isInline reports whether a redirection is a here-document or a here-string.
func isInline(redirect *syntax.Redirect) bool {
	return redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc || redirect.Op == syntax.WordHdoc
}

func (r *reader) readValue(asked readCall, call *syntax.CallExpr, redirects []*syntax.Redirect, name string) Value {
	input := r.input(redirects)
	text := input.String()
	end := len(text)
	if line := strings.IndexByte(text, '\n'); line >= 0 && !asked.whole {
		end = line
	}
	separators, sure := r.separators(call)
	if !input.Known() || !sure || !asked.raw && strings.Contains(text, `\`) {
		input.join(doubtful("is read with a backslash or a changed IFS"))
		return input
	}
	end = len(strings.TrimRight(text[:end], separators))
	start := end - len(strings.TrimLeft(text[:end], separators))
	if start > 0 && text[start-1] != '\n' && strings.Contains(text[start:end], "\n") {
		r.remark(LostIndent, name, call)
	}
	return r.charge(input.slice(start, end))
}

// separators returns what read trims from both ends of its input.
func (r *reader) separators(call *syntax.CallExpr) (separators string, sure bool) {
	setsIFS := func(assignment *syntax.Assign) bool { return assignment.Name.Value == "IFS" }
	if at := slices.IndexFunc(call.Assigns, setsIFS); at >= 0 {
		value := r.assigned(call.Assigns[at], false)
		return "", value.Known() && value.size == 0 && len(call.Assigns) == 1 && !call.Assigns[at].Append
	}
	return " \t\n", len(call.Assigns) == 0 && r.hasUsualSeparators()
}

// input returns the standard input of a command whose only redirection is a here-document or a here-string.
func (r *reader) input(redirects []*syntax.Redirect) Value {
	if len(redirects) != 1 || redirects[0].N != nil {
		return doubtful("is read from a file or the keyboard")
	}
	switch redirect := redirects[0]; redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return r.hereDocument(redirect)
	case syntax.WordHdoc:
		value := r.word(redirect.Word, false)
		value.add("\n", r.script.Offset(redirect.Word.End()))
		return value
	default:
		return doubtful("is read from a file")
	}
}
