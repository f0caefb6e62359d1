package shell

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parseDisambiguated adds bytes that mean nothing to bash, where the parser would read the text otherwise:
//   - quotes around a bare key, as in labels[kubernetes.io/os], which it takes for arithmetic;
//   - a space before a subshell just inside a parenthesis, as in $((a; b) | c), likewise;
//   - a space after a comment's final backslash, which it takes to continue the line.
//
// The places are guessed, and then confirmed in a tree, since a guess within a string would change its value.
func parseDisambiguated(text string) (*Script, error) {
	trial, err := parseWith(text, nil)
	guesses := spacesAfter(continuedLine, text)
	if _, refused := errors.AsType[*SyntaxError](err); refused {
		// These guesses get parsed, so they must spare the lines that do continue.
		guesses = slices.Concat(spacesAfter(continuedComment, text), quotesAroundKeys(text), spacesBeforeSubshells(text))
		slices.SortFunc(guesses, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
		trial, err = parseWith(text, guesses)
	}
	if err != nil || len(guesses) == 0 {
		return trial, err
	}
	return parseWith(text, trial.confirm(guesses))
}

var (
	bareKey          = regexp.MustCompile(`\[[\w.:/$-][\w.:/$@-]*\]`)
	continuedLine    = regexp.MustCompile(`(?m)\\$`)
	continuedComment = regexp.MustCompile(`(?m)^(?:(?:[^'"\n]|'[^'\n]*'|"[^"\n]*")*[ \t;])?#.*\\$`)
)

func spacesAfter(pattern *regexp.Regexp, text string) insertions {
	var spaces insertions
	for _, span := range pattern.FindAllStringIndex(text, -1) {
		spaces = append(spaces, insertion{span[1], ' '})
	}
	return spaces
}

func quotesAroundKeys(text string) insertions {
	var quotes insertions
	for _, span := range bareKey.FindAllStringIndex(text, -1) {
		quotes = append(quotes, insertion{span[0] + 1, '"'}, insertion{span[1] - 1, '"'})
	}
	return quotes
}

// spacesBeforeSubshells follows bash: (( is arithmetic only if its two parentheses also close side by side.
func spacesBeforeSubshells(text string) insertions {
	var spaces insertions
	var open []int
	for i := range len(text) {
		switch {
		case text[i] == '(':
			open = append(open, i)
		case text[i] == ')' && len(open) > 0:
			start := open[len(open)-1]
			open = open[:len(open)-1]
			if strings.HasSuffix(text[:start], "(") && !strings.HasPrefix(text[i+1:], ")") {
				spaces = append(spaces, insertion{start, ' '})
			}
		}
	}
	return spaces
}

func (s *Script) confirm(guesses insertions) insertions {
	confirmed := map[insertion]bool{}
	confirmKey := func(index syntax.ArithmExpr) {
		if word, ok := index.(*syntax.Word); ok {
			if key, ok := word.Parts[0].(*syntax.DblQuoted); ok {
				confirmed[insertion{s.Offset(key.Left), '"'}] = true
				confirmed[insertion{s.Offset(key.Right), '"'}] = true
			}
		}
	}
	for node := range s.Nodes() {
		switch node := node.(type) {
		case *syntax.Comment:
			start := s.Offset(node.Hash)
			comment, _, _ := strings.Cut(s.text[start:], "\n")
			confirmed[insertion{start + len(comment), ' '}] = true
		case *syntax.Subshell:
			confirmed[insertion{s.Offset(node.Lparen), ' '}] = true
		case *syntax.Assign:
			confirmKey(node.Index)
		case *syntax.ArrayElem:
			confirmKey(node.Index)
		case *syntax.ParamExp:
			confirmKey(node.Index)
		}
	}
	return slices.DeleteFunc(slices.Clone(guesses), func(in insertion) bool { return !confirmed[in] })
}
