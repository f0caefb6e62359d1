package shell

import (
	"sort"
	"strings"
)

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
