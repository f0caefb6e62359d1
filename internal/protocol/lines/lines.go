// Package lines is the shell installer's codec. It turns the installer's forms into the protocol's messages, and
// the console's answers into lines of "word value". Released installers rely on every field and word here.
package lines

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// Form is what the installer posts: fields and files, by name.
type Form map[string]string

func (f Form) variables(names []string) protocol.Variables {
	variables := protocol.Variables{}
	for _, name := range names {
		variables[name] = f[name]
	}
	return variables
}

// Reply is what the installer is told.
type Reply struct{ lines []string }

// String puts the words between a first and a last line, by which the installer tells the console from a proxy's page.
func (r Reply) String() string {
	return strings.Join(slices.Concat([]string{"cloudpilot-console/1"}, r.lines, []string{"end\n"}), "\n")
}

// Error is the reply that stops the installer with a message.
func Error(message string) (reply Reply) {
	for line := range strings.SplitSeq(message, "\n") {
		reply.set("error", line)
	}
	return reply
}

// set gives a word a value of one line, unless the value is empty.
func (r *Reply) set(word, value string) {
	if value != "" {
		r.lines = append(r.lines, word+" "+protocol.OneLine(value))
	}
}

// setText gives a word a text of several lines, exactly as it is.
func (r *Reply) setText(word, text string) {
	for line := range strings.Lines(text) {
		r.lines = append(r.lines, word+" "+strings.TrimSuffix(line, "\n"))
	}
}

// setJSON writes Helm values. JSON is YAML, fits on one line, and leaves no doubt about what is a string.
func (r *Reply) setJSON(word string, value any) {
	encoded, _ := json.Marshal(value) // Values come from JSON.
	r.setText(word, string(encoded))
}

// flag adds a word that means something by being there.
func (r *Reply) flag(word string, on bool) {
	if on {
		r.set(word, "true")
	}
}

func (r *Reply) print(messages plan.Messages) {
	for _, message := range messages {
		if message.Warning {
			r.set("warn", message.Text)
		} else {
			r.set("note", message.Text)
		}
	}
}
