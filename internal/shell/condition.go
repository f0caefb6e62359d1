package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// test gives the status of the test builtin, or of [.
func (r *reader) test(name string, arguments []*syntax.Word) truth {
	fields, counted := r.fields(arguments)
	if !counted || slices.ContainsFunc(fields, func(field Value) bool { return !field.Known() }) {
		return maybe
	}
	words := make([]string, len(fields))
	for i, field := range fields {
		words[i] = field.String()
	}
	if name == "[" {
		if len(words) == 0 || words[len(words)-1] != "]" {
			return no
		}
		words = words[:len(words)-1]
	}
	return testWords(words)
}

// testWords knows the tests of strings. An error is left unknown, since ! does not reverse it.
func testWords(words []string) truth {
	switch count := len(words); {
	case count == 0:
		return no
	case count == 1:
		return truthOf(words[0] != "")
	case count == 2 && (words[0] == "-n" || words[0] == "-z"):
		return truthOf((words[1] == "") == (words[0] == "-z"))
	case count == 3 && (words[1] == "=" || words[1] == "==" || words[1] == "!="):
		return truthOf((words[0] == words[2]) == (words[1] != "!="))
	case words[0] == "!" && (count == 2 || count == 4):
		return testWords(words[1:]).not()
	}
	return maybe
}

// conditional gives the status of [[ ]]. It takes the terms in the order of the text, since the parser's tree does
// not bind ! before &&, and && before ||.
func (r *reader) conditional(root syntax.TestExpr) truth {
	some, all := no, yes
	var visit func(expression syntax.TestExpr, negated bool)
	visit = func(expression syntax.TestExpr, negated bool) {
		unary, _ := expression.(*syntax.UnaryTest)
		binary, _ := expression.(*syntax.BinaryTest)
		switch {
		case unary != nil && unary.Op == syntax.TsNot:
			visit(unary.X, !negated)
		case binary != nil && (binary.Op == syntax.AndTest || binary.Op == syntax.OrTest):
			visit(binary.X, negated)
			if binary.Op == syntax.OrTest {
				some, all = some.or(all), yes
			}
			visit(binary.Y, false)
		case negated:
			all = all.and(r.term(expression).not())
		default:
			all = all.and(r.term(expression))
		}
	}
	visit(root, false)
	return some.or(all)
}

func (r *reader) term(expression syntax.TestExpr) truth {
	switch term := expression.(type) {
	case *syntax.ParenTest:
		return r.conditional(term.X)
	case *syntax.Word:
		return r.filled(term)
	case *syntax.UnaryTest:
		if word, ok := term.X.(*syntax.Word); ok && term.Op == syntax.TsNempStr {
			return r.filled(word)
		} else if ok && term.Op == syntax.TsEmpStr {
			return r.filled(word).not()
		}
	case *syntax.BinaryTest:
		left, okLeft := term.X.(*syntax.Word)
		right, okRight := term.Y.(*syntax.Word)
		if okLeft && okRight {
			return r.compare(r.word(left, false), term.Op, right)
		}
	}
	return maybe
}

func (r *reader) filled(word *syntax.Word) truth {
	if value := r.word(word, false); value.Known() {
		return truthOf(value.size > 0)
	}
	return maybe
}

func (r *reader) compare(left Value, operator syntax.BinTestOperator, right *syntax.Word) truth {
	switch operator {
	case syntax.TsMatch, syntax.TsMatchShort:
		return r.matches(left, right)
	case syntax.TsNoMatch:
		return r.matches(left, right).not()
	case syntax.TsReMatch:
		return r.matchesExpression(left, right)
	default:
		return maybe
	}
}
