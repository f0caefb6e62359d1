// Package check finds the mistakes in a cluster's settings. Each family of rules has a file. It does no I/O.
package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// Severity says what a finding does to a save.
type Severity string

// Only an Error stops a save.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Code names a kind of finding. Programs rely on codes, so they never change.
type Code string

// Field names the setting that a finding is about, as the API spells it.
type Field string

// The settings that hold text: two of shell, and two of YAML.
const (
	PreRun   Field = "preRunCommand"
	PostRun  Field = "postRunCommand"
	NAValues Field = "naValues"
	WAValues Field = "waValues"
)

// Finding is one mistake. What is not known is left zero.
type Finding struct {
	Code     Code
	Severity Severity
	Message  string // The cause and the fix, without the position.
	Field    Field
	Set      string // The value set whose field it is, or "" for the cluster's own.

	Line, Column int // From 1, in the field's text; columns count characters.

	Path       string // The dotted path of a Helm value.
	Suggestion string // The path that was probably meant.
	OtherSet   string // The second value set of a conflict.
}

func (f Field) title() string {
	switch {
	case f.isStored():
		return "This text"
	case f == PostRun:
		return "Post Run"
	}
	return "Pre Run"
}

// errorAt builds an error whose message is the field's title, followed by the predicate.
func (f Field) errorAt(at shell.Position, code Code, predicate string) Finding {
	return Finding{Code: code, Severity: Error, Message: f.title() + " " + predicate, Field: f, Line: at.Line, Column: at.Column}
}

// Placed returns the message, after the place that it is about.
func (f Finding) Placed() string {
	text := string(f.Field)
	if f.Set != "" {
		text += " of value set " + f.Set
	}
	switch {
	case f.Field == "":
		return f.Message
	case f.Line == 0:
		return fmt.Sprintf("In %s: %s", text, f.Message)
	}
	return fmt.Sprintf("In %s, at line %d, column %d: %s", text, f.Line, f.Column, f.Message)
}

var fieldOrder = []Field{PreRun, PostRun, NAValues, WAValues, ""}

// ComparePlace orders findings by their texts, a cluster's own before its sets', and then by position.
func (f Finding) ComparePlace(other Finding) int {
	return cmp.Or(
		slices.Index(fieldOrder, f.Field)-slices.Index(fieldOrder, other.Field), cmp.Compare(f.Set, other.Set),
		cmp.Compare(f.Line, other.Line), cmp.Compare(f.Column, other.Column),
	)
}

// IsError reports whether the finding stops a save.
func (f Finding) IsError() bool { return f.Severity == Error }

// SameAs reports whether two findings are one mistake in one place. Their messages may name other versions of a chart.
func (f Finding) SameAs(other Finding) bool {
	other.Message, other.Suggestion = f.Message, f.Suggestion
	return f == other
}

// Forceable reports whether a save may be forced past the finding. Text that is unfit for a command never may.
func (f Finding) Forceable() bool {
	return f.Code != ShellSyntax && f.Code != ControlCharacter && f.Code != TooLarge && f.Code != ErrTrap
}
