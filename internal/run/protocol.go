package run

import (
	"fmt"
	"strings"
	"unicode"
)

// Form is what an installer posts: fields and files, by name.
type Form map[string]string

// Reply is what an installer is told: lines of "word value" between a first and a last line, which
// let it tell the console from a proxy's page. Commands outlive an upgrade of the console, so the words and
// fields that a released installer uses have to keep their meaning.
type Reply struct{ lines []string }

// ErrorReply is the reply that stops an installer with a message.
func ErrorReply(message string) Reply {
	var reply Reply
	reply.set("error", message)
	return reply
}

// set gives a word a value, which may have several lines.
func (r *Reply) set(word, value string) {
	for line := range strings.SplitSeq(value, "\n") {
		r.lines = append(r.lines, word+" "+line)
	}
}

// flag adds a word that means something by being there.
func (r *Reply) flag(word string, on bool) {
	if on {
		r.set(word, "true")
	}
}

// note and warn give the installer a line to print.
func (r *Reply) note(format string, args ...any) { r.set("note", clean(fmt.Sprintf(format, args...))) }
func (r *Reply) warn(format string, args ...any) { r.set("warn", clean(fmt.Sprintf(format, args...))) }

func (r Reply) String() string {
	return strings.Join(append(append([]string{"cloudpilot-console/1"}, r.lines...), "end\n"), "\n")
}

// clean makes text from a cluster or a terminal safe to store and to print, as one line.
func clean(text string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsControl(char) {
			return ' '
		}
		return char
	}, text)
}
