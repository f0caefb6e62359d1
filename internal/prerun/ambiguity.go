package prerun

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parseDisambiguated retries a refused text. The parser takes two forms for arithmetic that bash does not:
// a bare key, as in labels[kubernetes.io/os], and a subshell just inside a parenthesis, as in $((a; b) | c).
// Quotes around the first and a space before the second settle it, and mean the same to bash.
func parseDisambiguated(text string, refusal error) (*Script, error) {
	guesses := slices.Concat(quotesAroundKeys(text), spacesBeforeSubshells(text))
	if len(guesses) == 0 {
		return nil, refusal
	}
	slices.SortFunc(guesses, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	trial, err := parseWith(text, guesses)
	if err != nil {
		return nil, err
	}
	// Guesses that landed elsewhere, as in a string, would change the values in the tree.
	return parseWith(text, trial.confirmedInsertions())
}

var bareKey = regexp.MustCompile(`\[[\w.:/-][\w.:/@-]*\]`)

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

func (s *Script) confirmedInsertions() insertions {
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
	return slices.DeleteFunc(slices.Clone(s.added), func(in insertion) bool { return !confirmed[in] })
}

// insertion is one byte to put before an offset of the text.
type insertion struct {
	offset int
	char   byte
}

// insertions are in order of offset.
type insertions []insertion

func (ins insertions) apply(text string) string {
	var out strings.Builder
	copied := 0
	for _, in := range ins {
		out.WriteString(text[copied:in.offset])
		out.WriteByte(in.char)
		copied = in.offset
	}
	out.WriteString(text[copied:])
	return out.String()
}

// originalOffset maps an offset in the result of apply back to the text.
func (ins insertions) originalOffset(offset int) int {
	return offset - sort.Search(len(ins), func(i int) bool { return ins[i].offset+i >= offset })
}
