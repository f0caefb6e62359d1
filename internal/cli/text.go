package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

const (
	preRunField  = "preRunCommand"
	postRunField = "postRunCommand"
)

// textCommands serve both Pre Run and Post Run.
type textCommands struct {
	Get   getText   `cmd:"" help:"Print ${text}, byte for byte."`
	Check checkText `cmd:"" help:"Check a file as ${text}, and save nothing."`
	Save  saveText  `cmd:"" help:"Save a file as ${text}."`
}

func (textCommands) Help() string {
	return examples("pre-run get prod > pre-run.sh", "pre-run check prod pre-run.sh --strict", "post-run save prod < post-run.sh")
}

func (s *Session) textField() string {
	if s.Words[0] == "post-run" {
		return postRunField
	}
	return preRunField
}

type getText struct{ clusterArgument }

func (g getText) Run(c *Client) error {
	id, err := c.clusterID(g.Cluster)
	if err != nil {
		return err
	}
	get := c.api.GetPreRun
	if c.textField() == postRunField {
		get = c.api.GetPostRun
	}
	text, err := body(get(c.Context, id)) //nolint:bodyclose // The reply's reader closes it.
	if err != nil {
		return err
	}
	return c.print(string(text), "%s", text)
}

type checkText struct {
	clusterArgument
	fileArgument
	Strict bool `help:"Fail on the file's warnings too."`
}

func (k checkText) Run(c *Client) error {
	text, err := k.read(c.Session)
	if err != nil {
		return err
	}
	// A CI step that forgot its file would pass for ever.
	if len(text) == 0 && k.File == "-" {
		return exitError{ExitUsage, errors.New("standard input is empty; name the file to check")}
	}
	// JSON would put U+FFFD in the place of such bytes, and the check would pass a file that a save refuses.
	if !utf8.Valid(text) {
		return fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", k.name())
	}
	var draft api.SettingsDraft
	if c.textField() == postRunField {
		draft.PostRunCommand.Set(string(text))
	} else {
		draft.PreRunCommand.Set(string(text))
	}
	checked, err := onCluster[api.Check](c, k.Cluster, func(id string) (*http.Response, error) { return c.api.CheckSettings(c.Context, id, draft) })
	if err != nil {
		return err
	}
	if err := c.print(checked, "%s", findingLines(checked.Findings, map[string]string{c.textField(): k.name()})); err != nil {
		return err
	}
	for _, finding := range checked.Findings {
		// A warning about the other saved text is not this file's fault, and the same change may be fixing it.
		own := cmp.Or(valueOf(finding.Field), preRunField) == c.textField()
		if finding.Severity == api.FindingSeverityError || k.Strict && own && finding.Severity == api.FindingSeverityWarning {
			return errors.New("the check failed")
		}
	}
	return nil
}

type saveText struct {
	clusterArgument
	fileArgument
	saveFlags
	Empty bool `help:"Accept empty standard input, which clears ${text}."`
}

func (s saveText) Run(c *Client) error {
	text, err := s.read(c.Session)
	if err != nil {
		return err
	}
	// In a script, standard input with nothing on it is more often a slip than a wish.
	if len(text) == 0 && s.File == "-" && !s.Empty {
		return exitError{ExitUsage, errors.New("standard input is empty; add --empty to clear the text")}
	}
	saved, err := onCluster[api.SavedSettings](c, s.Cluster, func(id string) (*http.Response, error) {
		if c.textField() == postRunField {
			return c.api.SavePostRunWithBody(c.Context, id, &api.SavePostRunParams{BaseRevision: s.BaseRevision, Force: &s.Force}, "text/plain", bytes.NewReader(text))
		}
		return c.api.SavePreRunWithBody(c.Context, id, &api.SavePreRunParams{BaseRevision: s.BaseRevision, Force: &s.Force}, "text/plain", bytes.NewReader(text))
	})
	return c.reportSave(saved, err, map[string]string{c.textField(): s.name()})
}

// findingLines writes findings as compilers do, so that editors and CI can link to them. One with no place is put at the start.
func findingLines(findings []api.Finding, files map[string]string) string {
	var lines strings.Builder
	for _, finding := range findings {
		field := cmp.Or(valueOf(finding.Field), preRunField)
		fmt.Fprintf(&lines, "%s:%d:%d: %s: %s [%s]\n", cmp.Or(files[field], "<saved "+field+">"),
			max(valueOf(finding.Line), 1), max(valueOf(finding.Column), 1), finding.Severity, finding.Message, finding.Code)
	}
	return lines.String()
}
