package check

import (
	"regexp"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// CurlyQuote is a typographic character that bash or YAML takes for plain text.
const CurlyQuote Code = "curly-quote"

// An apostrophe within a word is likely to be meant as one.
var (
	openingCurlyQuote = regexp.MustCompile(`(?:^|=)([“”„‘’])`)
	noBreakSpace      = regexp.MustCompile(`(\x{A0})`)
)

// curlyQuotes looks at the words of commands and assignments, outside any real quotes.
func (c *checker) curlyQuotes(field Field, script *shell.Script, text string) {
	lastLine := 0
	inspect := func(word *syntax.Word) {
		if word == nil || c.full(CurlyQuote) {
			return
		}
		literal, ok := word.Parts[0].(*syntax.Lit)
		if !ok {
			return
		}
		match, problem := openingCurlyQuote.FindStringSubmatchIndex(literal.Value), `This is a curly quote, which bash keeps as part of the text. Type a plain " or ' in its place.`
		if match == nil {
			match, problem = noBreakSpace.FindStringSubmatchIndex(literal.Value), "This is a no-break space, which bash takes for part of the word. Type a plain space in its place."
		}
		if match == nil || int(literal.Pos().Line()) == lastLine {
			return
		}
		lastLine = int(literal.Pos().Line())
		c.add(place{field: field, at: shell.PositionAt(text, script.Offset(literal.Pos())+match[2])}.finding(Warning, CurlyQuote, "%s", problem))
	}
	for node := range script.Nodes() {
		switch node := node.(type) {
		case *syntax.Assign:
			inspect(node.Value)
		case *syntax.CallExpr:
			for _, word := range node.Args {
				inspect(word)
			}
		}
	}
}
