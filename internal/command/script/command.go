// Package script renders the command that users paste, and the bootstrap that it downloads. It does no I/O.
package script

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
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
	// Authors has a sentence for each of the two that is there, which says who wrote and who approved it.
	Authors []string
	// Guards names the variables that must not be empty after Pre Run.
	Guards  []string
	Exports []Export

	ConsoleURL, Token string
	// BootstrapSHA256 names the bootstrap to download. BootstrapPath, if set, is a file to run in its place.
	BootstrapSHA256, BootstrapPath string
}

// Export is one variable that the command sets after Pre Run. One that names the cluster is set before it too.
type Export struct {
	Name, Value string
	// Editable marks a true or false that users are told to edit, and that is therefore written without quotes.
	Editable bool
}

// PlanOnly is the export that makes a command a plan.
var PlanOnly = Export{Name: "CLOUDPILOT_PLAN", Value: "true", Editable: true}

// Line returns the export as a line of shell.
func (e Export) Line() string {
	if e.Editable && (e.Value == "true" || e.Value == "false") {
		return "export " + e.Name + "=" + e.Value
	}
	return "export " + e.Name + "=" + shell.Quote(e.Value)
}

var shellTemplates = template.Must(template.New("").Funcs(template.FuncMap{"quote": shell.Quote}).ParseFS(templates.Shell, "command/*"))

// commandView is what the command's template reads. It does not embed Command, since templates find embedded fields slowly.
type commandView struct {
	Purpose, ExpiresAt                           string
	PreRun, ClusterLines, ExportLines, PostRun   string
	PreRunEnd, StepsEnd, PostRunEnd              string
	Authors, Guards                              []string
	BootstrapURL, BootstrapSHA256, BootstrapPath string
	PreRunFailedURL                              string
	Sample, HasTabs                              bool
}

// Variables returns everything that the command exports.
func (c Command) Variables() []Export {
	return append(slices.Clip(c.Exports),
		Export{Name: protocol.ConsoleURLVariable, Value: c.ConsoleURL}, Export{Name: protocol.TokenVariable, Value: c.Token})
}

// Render returns the text of the command.
func (c Command) Render() (string, error) {
	var cluster, exports strings.Builder
	for _, export := range c.Variables() {
		if _, namesCluster := values.ExportedField(export.Name); namesCluster {
			cluster.WriteString(export.Line() + "\n")
		} else {
			exports.WriteString(export.Line() + "\n")
		}
	}
	view := commandView{
		Purpose:         c.Purpose,
		ExpiresAt:       c.Expires.UTC().Format("2006-01-02 15:04 UTC"),
		PreRun:          withLastNewline(c.PreRun),
		ClusterLines:    cluster.String(),
		ExportLines:     exports.String(),
		PostRun:         withLastNewline(c.PostRun),
		Guards:          c.Guards,
		BootstrapURL:    c.ConsoleURL + "/api/v1/installers/" + c.BootstrapSHA256,
		PreRunFailedURL: c.ConsoleURL + "/api/v1/installer/pre-run-failed",
		BootstrapSHA256: c.BootstrapSHA256,
		BootstrapPath:   c.BootstrapPath,
		Sample:          c.Sample,
		HasTabs:         strings.Contains(c.PreRun, "\t") || strings.Contains(c.PostRun, "\t"),
	}
	for _, sentence := range c.Authors {
		view.Authors = append(view.Authors, "cloudpilot: "+protocol.OneLine(sentence))
	}
	view.PreRunEnd = view.delimiter("CLOUDPILOT_PRE_RUN")
	view.StepsEnd = view.delimiter("CLOUDPILOT_INSTALL")
	view.PostRunEnd = view.delimiter("CLOUDPILOT_POST_RUN")
	return render("command.sh.tmpl", view)
}

// delimiter returns a word to end a here-document with, which none of the user's text holds.
func (v commandView) delimiter(name string) string {
	word := name
	holdsWord := func(text string) bool { return strings.Contains(text, word) }
	texts := []string{v.PreRun, v.PostRun, v.ClusterLines, v.ExportLines}
	for suffix := 1; slices.ContainsFunc(texts, holdsWord); suffix++ {
		word = name + "_" + strconv.Itoa(suffix)
	}
	return word
}

func withLastNewline(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// usualLength holds a command with a short Pre Run, or a bootstrap.
const usualLength = 5 << 10

func render(name string, view any) (string, error) {
	var text strings.Builder
	text.Grow(usualLength)
	if err := shellTemplates.ExecuteTemplate(&text, name, view); err != nil {
		return "", fmt.Errorf("render %s: %w", name, err)
	}
	return text.String(), nil
}
