package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// strayText is the text that was meant as data, and that bash takes for words of its own.
// It is found wherever it stands, whether or not a run gets there.
type strayText struct {
	cutShort map[*syntax.Assign]bool
	// refused has the index of the remark about each declaration that bash is sure to refuse.
	refused  map[*syntax.DeclClause]int
	commands map[*syntax.CallExpr]bool
}

var (
	// yamlStart is the first word of a key, a list item, a document or a flow mapping.
	yamlStart = regexp.MustCompile(`^([^:]+:|-|---|\{[^,]*:.*)$`)
	// notAName is a prompt's sign, an option, or a whole line in quotes.
	notAName = regexp.MustCompile(`^(\$|%|=.*|-.+|[^/]*\s[^/]*)$`)
	// declarable is an argument that a declaration may take, and nameSoFar the start of one.
	declarable = regexp.MustCompile(`^[A-Za-z_]\w*($|\+?=|\[)`)
	nameSoFar  = regexp.MustCompile(`^([A-Za-z_]\w*(\+?$|\+?=|\[)|$)`)
	// plainWord is a name that reads as prose, as no usual variable's does.
	plainWord = regexp.MustCompile(`^[A-Za-z\d]*[a-z][A-Za-z\d]*$`)
)

func (r *reader) findStrayText() {
	r.stray = strayText{
		cutShort: map[*syntax.Assign]bool{},
		refused:  map[*syntax.DeclClause]int{},
		commands: map[*syntax.CallExpr]bool{},
	}
	for node := range r.script.Nodes() {
		r.findFalseAssignment(node)
		statement, ok := node.(*syntax.Stmt)
		if !ok {
			continue
		}
		switch command := statement.Cmd.(type) {
		case *syntax.DeclClause:
			if d := parseDeclaration(command); d.setsVariables() && !r.findStrayWord(d, command) {
				r.findRedirected(d.arguments, statement.Redirs)
			}
		case *syntax.CallExpr:
			if at := slices.IndexFunc(command.Assigns, r.isBroken); at >= 0 {
				r.cut(command.Assigns[at], nil)
			} else if len(command.Args) == 0 {
				r.findRedirected(command.Assigns, statement.Redirs)
			} else if cut := r.spilled(command); cut != nil {
				r.cut(cut, nil)
			} else {
				r.findNonCommand(command)
			}
		}
	}
}

// findStrayWord remarks on a declaration's first mistake, and reports whether there is one.
func (r *reader) findStrayWord(d declaration, clause *syntax.DeclClause) bool {
	var previous *syntax.Assign
	for _, argument := range d.arguments {
		switch {
		case isRefused(argument), previous != nil && !previous.Naked && r.isRestOfValue(d, argument):
			r.cut(previous, argument)
		case r.isBroken(argument):
			r.cut(argument, nil)
		default:
			previous = named(argument)
			continue
		}
		if slices.ContainsFunc(d.arguments, isRefused) {
			r.stray.refused[clause] = len(r.Remarks) - 1
		}
		return true
	}
	return false
}

// isRefused reports whether a declaration's argument cannot be a name or an assignment, however it expands.
func isRefused(argument *syntax.Assign) bool {
	if argument.Name != nil {
		return false
	}
	var start strings.Builder
	for _, part := range argument.Value.Parts {
		text := Unquote(&syntax.Word{Parts: []syntax.WordPart{part}})
		open := strings.Index(text, Unknown)
		if _, literal := part.(*syntax.Lit); literal {
			open = strings.IndexAny(text, "*?[{")
		}
		if open >= 0 {
			return !nameSoFar.MatchString(start.String() + text[:open])
		}
		start.WriteString(text)
	}
	return !declarable.MatchString(start.String())
}

// isRestOfValue reports whether a word that bash may take for a name is more likely a part of the value before it.
func (r *reader) isRestOfValue(d declaration, argument *syntax.Assign) bool {
	assignment := named(argument)
	switch {
	case assignment == nil:
		_, literal := argument.Value.Parts[0].(*syntax.Lit)
		return literal && argument.Value.Lit() != "" && !strings.Contains(argument.Value.Lit(), ",")
	case !assignment.Naked, r.outline.assigned[assignment.Name.Value], len(r.outline.words[assignment.Name.Value]) > 0:
		return false
	}
	return argument.Name == nil || d.exports() && plainWord.MatchString(assignment.Name.Value)
}

// closingQuote returns the offset of the last quote in an assignment's value, and the part that follows it, if any.
func (r *reader) closingQuote(assignment *syntax.Assign) (offset int, next syntax.WordPart, found bool) {
	if assignment == nil || assignment.Name == nil || assignment.Value == nil {
		return 0, nil, false
	}
	for _, part := range slices.Backward(assignment.Value.Parts) {
		if isQuoted(part) {
			return r.script.Offset(part.End()) - 1, next, true
		}
		next = part
	}
	return 0, nil, false
}

// isBroken reports whether a value's quotes close in the midst of its text, and the next such quote looks like
// the end of something, as when they are put around two words within a quoted value.
func (r *reader) isBroken(assignment *syntax.Assign) bool {
	quote, next, found := r.closingQuote(assignment)
	if !found {
		return false
	}
	text, end := r.script.text, r.script.Offset(assignment.Value.End())
	literal, _ := next.(*syntax.Lit)
	runsOn := literal != nil && !strings.HasPrefix(literal.Value, `\`) ||
		next == nil && end < len(text) && strings.IndexByte("<>|&", text[end]) >= 0
	if !runsOn || !strings.ContainsAny(Unquote(assignment.Value), " \n") {
		return false
	}
	later := strings.IndexByte(text[end:], text[quote])
	return later > 0 && strings.IndexByte(" \t=($<", text[end+later-1]) < 0
}

// spilled returns the quoted assignment whose further lines bash takes for the name of a command, or nil.
func (r *reader) spilled(call *syntax.CallExpr) *syntax.Assign {
	if len(call.Assigns) == 0 || !strings.Contains(Unquote(call.Args[0]), "\n") {
		return nil
	}
	last := call.Assigns[len(call.Assigns)-1]
	if _, _, quoted := r.closingQuote(last); !quoted {
		return nil
	}
	return last
}

// cut remarks on a value that ends too soon: at its inner quote if it has one, and otherwise at the stray word.
func (r *reader) cut(assignment, stray *syntax.Assign) {
	var remark Remark
	if assignment != nil {
		remark.Variable, r.stray.cutShort[assignment] = assignment.Name.Value, true
	}
	quote, next, found := r.closingQuote(assignment)
	if stray == nil || found && (next != nil || r.reopens(quote, stray)) {
		remark.Kind, remark.Offset = InnerQuote, quote
	} else {
		remark.Kind, remark.Offset = StrayWord, r.script.Offset(stray.Pos())
	}
	r.Remarks = append(r.Remarks, remark)
}

// reopens reports whether the rest of the line after a closing quote has the same quote within or after a word.
func (r *reader) reopens(quote int, stray *syntax.Assign) bool {
	line, _, _ := strings.Cut(r.script.text[r.script.Offset(stray.Pos()):], "\n")
	at := strings.IndexByte(line, r.script.text[quote])
	return at > 0 && line[at-1] != '='
}

// findRedirected finds a redirection where nothing is run that could use it.
func (r *reader) findRedirected(assignments []*syntax.Assign, redirects []*syntax.Redirect) {
	for _, redirect := range redirects {
		for _, assignment := range slices.Backward(assignments) {
			if assignment.Name == nil || assignment.Pos().After(redirect.Pos()) {
				continue
			}
			empty := assignment.Value == nil && assignment.Array == nil && assignment.End() == redirect.Pos()
			if empty || isInline(redirect) || redirect.Op == syntax.RdrIn {
				r.remark(Redirected, assignment.Name.Value, redirect)
				return
			}
			break
		}
	}
}

// findNonCommand finds a first word that no program or function is called.
func (r *reader) findNonCommand(call *syntax.CallExpr) {
	name := Unquote(call.Args[0])
	if _, isFunction := r.outline.functions[name]; isFunction {
		return
	}
	spacedAssignment := len(call.Args) > 1 && strings.HasPrefix(Unquote(call.Args[1]), "=") &&
		syntax.ValidName(name) && name == strings.ToUpper(name)
	switch {
	case strings.HasPrefix(name, "[") && name != "[":
		r.remark(TightBracket, "", call.Args[0])
	case strings.Contains(name, Unknown):
		return
	case standsForExport(name, call.Args[1:]):
		r.remark(NotExport, "", call.Args[0])
	case yamlStart.MatchString(name):
		r.remark(YAMLLine, "", call.Args[0])
	case notAName.MatchString(name), spacedAssignment:
		r.remark(NotACommand, "", call.Args[0])
	default:
		return
	}
	r.stray.commands[call] = true
}
