package shell

import "strings"

// Quote returns a word that bash reads back as exactly this text, in any locale. The text must hold no NUL.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
