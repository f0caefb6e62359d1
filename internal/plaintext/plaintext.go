// Package plaintext has the small rules for names and messages that several packages share.
package plaintext

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Some lists up to most of the names, and counts the rest of a total, as in "a, b and 3 more".
func Some(names []string, most, total int) string {
	names = names[:min(len(names), most)]
	if more := total - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

// Count returns a number with its noun, such as "2 pods".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Collapse puts a text on one line, with one space between its words.
func Collapse(text string) string { return strings.Join(strings.Fields(text), " ") }

// IsPrintable reports whether a text is UTF-8 in which every character can be seen, or is a plain space.
func IsPrintable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(char rune) bool { return !unicode.IsPrint(char) })
}

// LowerASCII leaves other letters alone, so each byte keeps its offset. Unicode would also turn a Kelvin sign into k,
// and so one domain into another.
func LowerASCII(text string) string {
	lower := []byte(text)
	for i, char := range lower {
		if 'A' <= char && char <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

// invisible matches what a screen does not show as a shell or YAML reads it: controls but for the tab and the line
// feed, the marks that turn text around, other line breaks, and blanks that are no space.
var invisible = regexp.MustCompile(`[^\PC\t\n]|[^\PZ ]`)

// SpellInvisible keeps a text from showing its approver one thing, and doing another.
func SpellInvisible(text string) string {
	return invisible.ReplaceAllStringFunc(text, func(char string) string {
		return fmt.Sprintf("⟨%U⟩", []rune(char)[0])
	})
}
