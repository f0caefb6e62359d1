package shell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxWork bounds the copying that one script can ask for.
const maxWork = 1 << 20

// quoting says which characters a backslash escapes.
type quoting string

const (
	unquoted       quoting = "" // All of them.
	doubleQuoted   quoting = "$`\"\\"
	inHereDocument quoting = "$`\\"
	verbatim       quoting = "none"
)

var tilde = regexp.MustCompile(`(^|:)~`)

// word expands the right side of an assignment, where bash neither splits nor globs.
func (r *reader) word(word *syntax.Word, bracesExpand bool) Value {
	var value Value
	for _, part := range word.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			if tilde.MatchString(literal.Value) || bracesExpand && strings.Contains(literal.Value, "{") {
				return doubtful("has a ~ or a { outside quotes")
			}
		}
		r.part(&value, part, unquoted)
	}
	return value
}

// fields expands a command's words. It reports false if their number is not known, as when bash may split or glob one.
func (r *reader) fields(words []*syntax.Word) (fields []Value, counted bool) {
	for _, word := range words {
		if slices.ContainsFunc(word.Parts, r.maySplit) {
			return nil, false
		}
		value := r.word(word, false)
		if !value.Known() || value.size > 0 || slices.ContainsFunc(word.Parts, isQuoted) {
			fields = append(fields, value)
		}
	}
	return fields, true
}

func (r *reader) maySplit(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.SglQuoted:
		return false
	case *syntax.DblQuoted:
		return slices.ContainsFunc(part.Parts, func(inner syntax.WordPart) bool {
			parameter, ok := inner.(*syntax.ParamExp)
			return ok && (!isPlain(parameter) || parameter.Param.Value == "@" ||
				parameter.Exp != nil && !r.parameter(parameter).Known())
		})
	case *syntax.Lit:
		return strings.ContainsAny(part.Value, "*?[{")
	}
	var value Value
	r.part(&value, part, unquoted)
	return !value.Known() || strings.ContainsAny(value.String(), " \t\n*?[(\\") || !r.hasUsualSeparators()
}

func (r *reader) hasUsualSeparators() bool { return r.opaqueAt == 0 && r.peek("IFS").setAt == 0 }

func (r *reader) part(value *Value, part syntax.WordPart, quotes quoting) {
	switch part := part.(type) {
	case *syntax.Lit:
		r.literal(value, part, quotes, false)
	case *syntax.SglQuoted:
		start := r.script.Offset(part.Left) + len("'")
		if part.Dollar {
			decodeEscapes(value, part.Value, start+len("$"))
		} else {
			value.add(part.Value, start)
		}
	case *syntax.DblQuoted:
		if part.Dollar {
			value.join(doubtful("depends on the locale"))
		}
		for _, inner := range part.Parts {
			r.part(value, inner, doubleQuoted)
		}
	case *syntax.ParamExp:
		value.join(r.parameter(part))
	case *syntax.CmdSubst:
		value.join(r.substitution(part))
	default:
		value.join(doubtful("is computed"))
	}
}

// literal adds text that stands in the script as it is, but for escapes and line continuations.
func (r *reader) literal(value *Value, literal *syntax.Lit, quotes quoting, stripTabs bool) {
	text, source := literal.Value, r.script.text
	at := r.script.Offset(literal.Pos())
	runStart, runOffset := 0, at
	skip := func(end, resume, resumeOffset int) {
		value.add(text[runStart:end], runOffset)
		runStart, runOffset = resume, resumeOffset
	}
	lineStart := at == 0 || source[at-1] == '\n'
	for i := 0; i < len(text); i, at = i+1, at+1 {
		// The parser has dropped these.
		for strings.HasPrefix(source[min(at, len(source)):], "\\\n") && !strings.HasPrefix(text[i:], "\\\n") {
			at += len("\\\n")
			skip(i, i, at)
		}
		switch {
		case stripTabs && lineStart && text[i] == '\t':
			skip(i, i+1, at+1)
			continue
		case text[i] != '\\' || i+1 == len(text) || quotes == verbatim:
		case text[i+1] == '\n':
			skip(i, i+2, at+2)
			i, at, lineStart = i+1, at+1, false
			continue
		case quotes == unquoted || strings.IndexByte(string(quotes), text[i+1]) >= 0:
			skip(i, i+1, at+1)
			i, at = i+1, at+1
		}
		lineStart = text[i] == '\n'
	}
	skip(len(text), len(text), at)
}

var escape = regexp.MustCompile(`\\(?s:x[[:xdigit:]]{1,2}|[0-7]{1,3}|.)`)

// decodeEscapes reads the inside of $'...'.
func decodeEscapes(value *Value, text string, offset int) {
	const letters, meanings = `abeEfnrtv\'"?`, "\a\b\x1b\x1b\f\n\r\t\v\\'\"?"
	done := 0
	for _, span := range escape.FindAllStringIndex(text, -1) {
		value.add(text[done:span[0]], offset+done)
		done = span[1]
		code := text[span[0]+1 : span[1]]
		number, err := strconv.ParseUint("0"+code, 0, 8)
		switch letter := strings.Index(letters, code); {
		case letter >= 0:
			value.add(meanings[letter:letter+1], offset+span[0])
		// NUL ends the string, and bash uses 1 and 127 for its own marks.
		case err == nil && number > 1 && number != 127:
			value.add(string([]byte{byte(number)}), offset+span[0])
		default:
			value.join(doubtful("has an escape that depends on the shell or the locale"))
		}
	}
	value.add(text[done:], offset+done)
}

// charge counts a value that is about to be copied against maxWork.
func (r *reader) charge(value Value) Value {
	if r.work += len(value.pieces) + value.size/64; r.work > maxWork {
		return tooLarge()
	}
	return value
}

// substitution knows one command: cat, reading a here-document or a here-string.
func (r *reader) substitution(substitution *syntax.CmdSubst) Value {
	unknown := doubtful("comes from a command or a file")
	if len(substitution.Stmts) != 1 || substitution.Backquotes || substitution.TempFile || substitution.ReplyVar {
		return unknown
	}
	statement := substitution.Stmts[0]
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || statement.Negated || statement.Background || len(call.Assigns) > 0 || len(call.Args) == 0 ||
		call.Args[0].Lit() != "cat" ||
		len(call.Args) > 2 || len(call.Args) == 2 && call.Args[1].Lit() != "-" || len(statement.Redirs) == 0 {
		return unknown
	}
	input := r.input(statement.Redirs)
	return r.charge(input.slice(0, len(strings.TrimRight(input.String(), "\n"))))
}

func (r *reader) hereDocument(redirect *syntax.Redirect) (value Value) {
	if redirect.Hdoc == nil {
		return value
	}
	quotes := inHereDocument
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		quotes = verbatim
	}
	// Bash's versions differ on where a line that ends in a backslash joins the next, and on the tabs that follow it.
	start := r.script.Offset(redirect.Hdoc.Pos())
	body := r.script.text[start:max(start, r.script.Offset(redirect.Hdoc.End()))]
	if strings.Contains(body, "\\\n") && (quotes == verbatim || redirect.Op == syntax.DashHdoc) {
		return doubtful("has a line that ends in a backslash")
	}
	for _, part := range redirect.Hdoc.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			r.literal(&value, literal, quotes, redirect.Op == syntax.DashHdoc)
		} else {
			r.part(&value, part, quotes)
		}
	}
	return value
}

// remarkLostQuotes finds quotes that were meant for the YAML, and that end and reopen the shell's own string.
func (r *reader) remarkLostQuotes(assignment *syntax.Assign) {
	parts := assignment.Value.Parts
	for i := 1; i+1 < len(parts); i++ {
		between, ok := parts[i].(*syntax.Lit)
		if !ok || strings.ContainsAny(between.Value, `\`) {
			continue
		}
		_, doubleBefore := parts[i-1].(*syntax.DblQuoted)
		_, doubleAfter := parts[i+1].(*syntax.DblQuoted)
		_, singleBefore := parts[i-1].(*syntax.SglQuoted)
		_, singleAfter := parts[i+1].(*syntax.SglQuoted)
		if doubleBefore && doubleAfter || singleBefore && singleAfter {
			r.remark(LostQuotes, assignment.Name.Value, between)
		}
	}
}
