package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fallback is what an expansion such as ${NAME:-word} does with its word.
type fallback int

const (
	noFallback fallback = iota
	useDefault
	assignDefault
	errorIfMissing
	useAlternate
)

var fallbacks = map[syntax.ParExpOperator]fallback{
	syntax.DefaultUnset: useDefault, syntax.DefaultUnsetOrNull: useDefault,
	syntax.AssignUnset: assignDefault, syntax.AssignUnsetOrNull: assignDefault,
	syntax.ErrorUnset: errorIfMissing, syntax.ErrorUnsetOrNull: errorIfMissing,
	syntax.AlternateUnset: useAlternate, syntax.AlternateUnsetOrNull: useAlternate,
}

// isPlain reports whether an expansion is of a whole variable, by its name.
func isPlain(expansion *syntax.ParamExp) bool {
	return expansion.Param != nil && !expansion.Excl && !expansion.Length && expansion.Index == nil &&
		expansion.Slice == nil && expansion.Repl == nil && expansion.Names == 0
}

// usesOperand says whether an expansion with a fallback turns to its word.
func (r *reader) usesOperand(expansion *syntax.ParamExp) truth {
	value, missing := r.lookup(expansion.Param.Value)
	if !isPlain(expansion) || !value.Known() {
		return maybe
	}
	if strings.HasPrefix(expansion.Exp.Op.String(), ":") {
		missing = value.size == 0
	}
	return truthOf(missing != (fallbacks[expansion.Exp.Op] == useAlternate))
}

func (r *reader) parameter(expansion *syntax.ParamExp) Value {
	if !isPlain(expansion) {
		return doubtful("is computed")
	}
	value := r.charge(r.current(expansion.Param.Value))
	if value.Known() && r.peek(expansion.Param.Value).given {
		value = fromOutside(value.String(), r.script.Offset(expansion.Pos()))
	}
	if expansion.Exp == nil {
		return value
	}
	result := doubtful("is computed")
	switch kind := fallbacks[expansion.Exp.Op]; {
	case !value.Known():
	case kind == noFallback:
		result = r.trim(value, expansion.Exp)
	case r.usesOperand(expansion) == no:
		result = value
	case kind == useDefault, kind == useAlternate:
		result = r.operand(expansion.Exp.Word)
	}
	if !result.Known() {
		large := value.TooLarge || result.TooLarge
		return Value{Doubt: "is computed from another variable", TooLarge: large, mayBeEmpty: true}
	}
	return result
}

// operand expands the word of a fallback. Quotes and backslashes mean different things there, by what is around it.
func (r *reader) operand(word *syntax.Word) (value Value) {
	if word == nil {
		return value
	}
	for _, part := range word.Parts {
		literal, isLiteral := part.(*syntax.Lit)
		_, isParameter := part.(*syntax.ParamExp)
		if !isParameter && (!isLiteral || strings.ContainsAny(literal.Value, "\\'\"~{\t")) {
			return doubtful("is computed")
		}
		r.part(&value, part, doubleQuoted)
	}
	return value
}

// trim cuts a pattern off one end of a value, as ${NAME%-*} does.
func (r *reader) trim(value Value, expansion *syntax.Expansion) Value {
	op := expansion.Op
	fromStart := op == syntax.RemSmallPrefix || op == syntax.RemLargePrefix
	longest := op == syntax.RemLargePrefix || op == syntax.RemLargeSuffix
	if !fromStart && !longest && op != syntax.RemSmallSuffix || expansion.Word == nil {
		return doubtful("is computed")
	}
	pattern := r.pattern(expansion.Word, value, value.size+1)
	if pattern == nil {
		return doubtful("is computed")
	}
	text := value.String()
	for length := range len(text) + 1 {
		if longest {
			length = len(text) - length
		}
		if fromStart && pattern.MatchString(text[:length]) {
			return value.slice(length, len(text))
		}
		if !fromStart && pattern.MatchString(text[len(text)-length:]) {
			return value.slice(0, len(text)-length)
		}
	}
	return value
}
