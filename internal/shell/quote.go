package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Word is Quote for a command that a message suggests. It leaves a plain word as it is.
func Word(text string) string {
	word, _ := syntax.Quote(text, syntax.LangBash) // Only a NUL fails.
	return word
}

// Quote returns a word that bash reads back as exactly this text, in any locale. The text must hold no NUL.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
