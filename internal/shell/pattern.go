package shell

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxMatchWork bounds the steps that one script's patterns can take. Past it, a match is not known.
const maxMatchWork = 1 << 22

var (
	// wildcard leaves out ranges of letters and classes, which depend on the locale.
	wildcard = regexp.MustCompile(`(?s)\[!?(?:0-9|\w)+\]|.`)
	// portableExpression is a part of the regular expressions that every system reads alike.
	portableExpression = regexp.MustCompile(`^\^?(([\w.-]|\[0-9\])[*+?]?|\([\w-]+(\|[\w-]+)*\)\??)+\$?$`)
	printable          = regexp.MustCompile(`^[ -~]*$`)
)

// matches says whether a value matches the pattern of a case or of [[ == ]].
func (r *reader) matches(subject Value, word *syntax.Word) truth {
	if word.Lit() == "*" {
		return yes
	}
	if pattern := r.pattern(word, subject, 1); pattern != nil {
		return truthOf(pattern.MatchString(subject.String()))
	}
	return maybe
}

// matchesExpression does the same for [[ =~ ]].
func (r *reader) matchesExpression(subject Value, word *syntax.Word) truth {
	if text := word.Lit(); portableExpression.MatchString(text) && r.canMatch(subject, text, 1) {
		if expression, err := regexp.Compile(text); err == nil {
			return truthOf(expression.MatchString(subject.String()))
		}
	}
	return maybe
}

// canMatch counts matches that are about to be tried against maxMatchWork. Outside ASCII they depend on the locale.
func (r *reader) canMatch(subject Value, expression string, times int) bool {
	const compiling = 16
	if r.matchWork > maxMatchWork || !subject.Known() {
		return false
	}
	r.matchWork += len(expression) * (compiling + times*subject.size)
	return r.matchWork <= maxMatchWork && printable.MatchString(subject.String()) && printable.MatchString(expression)
}

// pattern prepares a word to be tried some times on a subject. It is nil if the results cannot be known.
func (r *reader) pattern(word *syntax.Word, subject Value, times int) *regexp.Regexp {
	var expression strings.Builder
	for _, part := range word.Parts {
		var value Value
		r.part(&value, part, verbatim) // Backslashes are kept, since they mean something to a pattern.
		if !value.Known() || !r.canMatch(Value{}, value.String(), 0) {
			return nil
		}
		if isQuoted(part) {
			expression.WriteString(regexp.QuoteMeta(value.String()))
			continue
		}
		for _, token := range wildcard.FindAllString(value.String(), -1) {
			switch {
			case token == "*":
				expression.WriteString(".*")
			case token == "?":
				expression.WriteString(".")
			case len(token) > 1:
				expression.WriteString(strings.Replace(token, "[!", "[^", 1))
			case strings.ContainsAny(token, `\[(~'"`):
				return nil
			default:
				expression.WriteString(regexp.QuoteMeta(token))
			}
		}
	}
	text := "^(?:" + expression.String() + ")$"
	if !r.canMatch(subject, text, times) {
		return nil
	}
	compiled, _ := regexp.Compile(text) // It is nil if the text is too large for the library.
	return compiled
}

func isQuoted(part syntax.WordPart) bool {
	switch part.(type) {
	case *syntax.SglQuoted, *syntax.DblQuoted:
		return true
	}
	return false
}
