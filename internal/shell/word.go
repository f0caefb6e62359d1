package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Unknown stands, in the result of Unquote, for a part that only a run can know. It is itself an
// expansion, so text built for eval still parses.
const Unknown = "$_"

// Unquote returns a word as a command receives it, before braces, tildes and patterns are expanded.
func Unquote(word *syntax.Word) string {
	var out strings.Builder
	writeUnquoted(&out, word.Parts, false)
	return out.String()
}

func writeUnquoted(out *strings.Builder, parts []syntax.WordPart, inDoubleQuotes bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			writeUnescaped(out, part.Value, inDoubleQuotes)
		case *syntax.DblQuoted:
			writeUnquoted(out, part.Parts, true)
		case *syntax.SglQuoted:
			// This decodes $'...'. A nil configuration would be shared between goroutines.
			value, err := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{part}})
			if err != nil {
				value = Unknown
			}
			out.WriteString(value)
		default:
			out.WriteString(Unknown)
		}
	}
}

func writeUnescaped(out *strings.Builder, literal string, inDoubleQuotes bool) {
	for i := 0; i < len(literal); i++ {
		if literal[i] == '\\' && i+1 < len(literal) && (!inDoubleQuotes || strings.IndexByte("$`\"\\", literal[i+1]) >= 0) {
			i++
		}
		out.WriteByte(literal[i])
	}
}
