// Package script renders the commands that users paste, and assembles the installers that those download. It does no I/O.
package script

import "strings"

// Quote returns a word that bash reads back as exactly this text, in any locale. The text must hold no NUL.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
