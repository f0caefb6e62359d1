package notify

import (
	"strings"
	"unicode"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
)

// maxTextLength leaves room for a link within the 2,000 characters that the strictest chat services take.
const maxTextLength = 1000

// markup is what chat services read as a mention or a link. They share no way to escape it, so it gives way to
// characters that look alike.
var markup = strings.NewReplacer("<", "‹", ">", "›", "@", "＠", "](", "] (", "://", ":∕∕")

// plainLine makes one line of a text that has users' names in it, which a chat shows as it is.
func plainLine(text string) string {
	text = strings.Map(func(char rune) rune {
		if !unicode.IsGraphic(char) {
			return ' '
		}
		return char
	}, text)
	line := []rune(markup.Replace(plaintext.Collapse(text)))
	if len(line) > maxTextLength {
		line = append(line[:maxTextLength-1], '…')
	}
	return string(line)
}
