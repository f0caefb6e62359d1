package shell

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	literalDollarFix = "Correct the `${...}`, or put it in single quotes or a quoted here-document if it is meant as text."
	defaultFix       = "Correct the shell syntax there; text such as YAML belongs in single quotes."

	// maxCauseLength fits any wording of the parser's, and cuts short a long token that it quotes.
	maxCauseLength = 90
)

// advice is tried in order against the parser's wording. An empty cause keeps that wording.
var advice = []struct{ wording, cause, fix string }{
	{"unclosed here-document", "", "End it with a line that holds only that word: no spaces around it, and any `)` on the next line."},
	{"without closing quote `'`", "this single quote is never closed", `Add the closing quote; write an apostrophe inside single quotes as '\''.`},
	{"without closing quote `\"`", "this double quote is never closed", `Add the closing quote; write a quote inside double quotes as \".`},
	{"without closing quote", "this backquote is never closed", "Add the closing backquote, or put a backslash before one that is meant as text."},
	{"without matching", "", "Add the closing bracket; a `}` that ends a block needs `;` or a newline before it."},
	{"must end with", "", "Add that word, after `;` or on a line of its own."},
	{"must be followed by", "", "Add what is missing, or quote the text if it is not meant as shell syntax."},
	{"can only be used", "", "Remove it, or add the opening that it belongs to."},
	{"invalid var name", "this is not a variable name", "Use only letters, digits and underscores, and do not start with a digit."},
	{"parameter", "", literalDollarFix},
	{"cannot be followed by a word", "", literalDollarFix},
	{"arithmetic", "", "Correct the expression, which takes whole numbers only; put an array's key in quotes."},
}

// explain turns the parser's error into one that names a fix.
func (s *Script) explain(err error) *SyntaxError {
	if foreign, ok := errors.AsType[syntax.LangError](err); ok {
		return &SyntaxError{
			Position: s.Position(foreign.Pos),
			Cause:    "bash does not have " + foreign.Feature,
			Fix:      "Rewrite it for bash, which runs this text whatever shell the command is pasted into.",
		}
	}
	parse, ok := errors.AsType[syntax.ParseError](err)
	if !ok {
		return &SyntaxError{Cause: err.Error(), Fix: defaultFix}
	}
	explained := &SyntaxError{Position: s.Position(parse.Pos), Cause: plainCause(parse.Text), Fix: defaultFix}
	for _, known := range advice {
		if strings.Contains(parse.Text, known.wording) {
			if known.cause != "" {
				explained.Cause = known.cause
			}
			explained.Fix = known.fix
			break
		}
	}
	return explained
}

func plainCause(wording string) string {
	// To someone writing here-documents, EOF is a delimiter.
	wording = strings.Replace(wording, "reached EOF", "reached the end", 1)
	if runes := []rune(wording); len(runes) > maxCauseLength {
		return string(runes[:maxCauseLength]) + "…"
	}
	return wording
}
