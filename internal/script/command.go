package script

import (
	"fmt"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/templates"
)

// Command is the text that a user pastes, before it is rendered.
type Command struct {
	// Purpose is one sentence of the console's own, for a comment.
	Purpose string
	Expires time.Time
	// Sample says that the charts scale nothing.
	Sample bool

	// PreRun and PostRun are normalized, and have passed check.Shell. They are the only raw shell.
	PreRun, PostRun string
	// Guards names the variables that must not be empty after Pre Run.
	Guards  []string
	Exports []Export

	ConsoleURL, Token string
	Installer         Installer
}

// Export is one variable that the command sets after Pre Run.
type Export struct {
	Name, Value string
	// Editable marks a true or false that users are told to edit, and that is therefore written without quotes.
	Editable bool
}

var commandTemplate = template.Must(template.New("command.sh.tmpl").Funcs(functions()).ParseFS(templates.Shell, "command/command.sh.tmpl"))

// functions takes a few of sprig's by name. Its quoting functions are not safe for a shell, and others read the environment.
func functions() template.FuncMap {
	allowed, all := template.FuncMap{"shellQuote": Quote}, sprig.HermeticTxtFuncMap()
	for _, name := range []string{"contains", "has", "list", "trimSuffix"} {
		allowed[name] = all[name]
	}
	return allowed
}

// Render returns the text of the command.
func (c Command) Render() (string, error) {
	data := struct {
		Command
		PreRunEnd, StepsEnd, PostRunEnd, InstallerURL string
	}{
		Command:      c,
		PreRunEnd:    c.delimiter("CLOUDPILOT_PRE_RUN"),
		StepsEnd:     c.delimiter("CLOUDPILOT_INSTALL"),
		PostRunEnd:   c.delimiter("CLOUDPILOT_POST_RUN"),
		InstallerURL: c.ConsoleURL + "/api/v1/installers/" + c.Installer.SHA256,
	}
	var text strings.Builder
	if err := commandTemplate.Execute(&text, data); err != nil {
		return "", fmt.Errorf("render a command: %w", err)
	}
	return text.String(), nil
}

// delimiter returns a word to end a here-document with, which nothing of the user's holds.
func (c Command) delimiter(name string) string {
	word := name
	for suffix := 1; c.holds(word); suffix++ {
		word = name + "_" + strconv.Itoa(suffix)
	}
	return word
}

func (c Command) holds(word string) bool {
	for _, export := range c.Exports {
		if strings.Contains(export.Value, word) {
			return true
		}
	}
	return strings.Contains(c.PreRun, word) || strings.Contains(c.PostRun, word)
}
