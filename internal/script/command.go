package script

import (
	"fmt"
	"strconv"
	"strings"
	"time"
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

// Render returns the text of the command.
func (c *Command) Render() (string, error) {
	outline, err := c.shape().outline()
	if err != nil {
		return "", fmt.Errorf("render a command: %w", err)
	}
	filled := make([]string, 0, 64) // A constant size stays on the stack.
	for _, piece := range outline {
		filled = append(filled, piece.text, c.fill(piece))
	}
	return strings.Join(filled, ""), nil
}

// fill returns what goes into the slot at the end of a piece.
func (c *Command) fill(piece piece) string {
	switch piece.slot {
	case "PreRun":
		return strings.TrimSuffix(c.PreRun, "\n")
	case "PostRun":
		return strings.TrimSuffix(c.PostRun, "\n")
	case "PreRunEnd":
		return c.delimiter("CLOUDPILOT_PRE_RUN")
	case "StepsEnd":
		return c.delimiter("CLOUDPILOT_INSTALL")
	case "PostRunEnd":
		return c.delimiter("CLOUDPILOT_POST_RUN")
	case "Expires":
		return c.Expires.UTC().Format("2006-01-02 15:04 UTC")
	case "Export":
		return c.Exports[piece.nth].word()
	case "ConsoleURL":
		return Quote(c.ConsoleURL)
	case "Token":
		return Quote(c.Token)
	case "InstallerURL":
		return Quote(c.ConsoleURL + "/api/v1/installers/" + c.Installer.SHA256)
	case "InstallerSHA256":
		return c.Installer.SHA256
	}
	return ""
}

func (e Export) word() string {
	if e.Editable && (e.Value == "true" || e.Value == "false") {
		return e.Value
	}
	return Quote(e.Value)
}

// delimiter returns a word to end a here-document with, which nothing of the user's holds.
func (c *Command) delimiter(name string) string {
	word := name
	for suffix := 1; c.holds(word); suffix++ {
		word = name + "_" + strconv.Itoa(suffix)
	}
	return word
}

func (c *Command) holds(word string) bool {
	for _, export := range c.Exports {
		if strings.Contains(export.Value, word) {
			return true
		}
	}
	return strings.Contains(c.PreRun, word) || strings.Contains(c.PostRun, word)
}
