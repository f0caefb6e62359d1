package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/oapi-codegen/nullable"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

const (
	preRunField   = "preRunCommand"
	postRunField  = "postRunCommand"
	naValuesField = "naValues"
	waValuesField = "waValues"
)

// textSetting is a setting that is kept in a file, with its place in a draft and its raw routes.
type textSetting struct {
	field string
	in    func(*api.SettingsDraft) *nullable.Nullable[string]
	get   func(api.ClientInterface, context.Context, string, ...api.RequestEditorFn) (*http.Response, error)
	save  func(c *Client, id string, params api.SavePreRunParams, text io.Reader) (*http.Response, error)
}

// textSettings are named by their verbs' first word.
var textSettings = map[string]textSetting{
	"na-values": {
		field: naValuesField, get: api.ClientInterface.GetNAValues,
		in: func(draft *api.SettingsDraft) *nullable.Nullable[string] { return &draft.NaValues },
		save: func(c *Client, id string, params api.SavePreRunParams, text io.Reader) (*http.Response, error) {
			return c.api.SaveNAValuesWithBody(c.Context, id, new(api.SaveNAValuesParams(params)), "text/plain", text)
		},
	},
	"wa-values": {
		field: waValuesField, get: api.ClientInterface.GetWAValues,
		in: func(draft *api.SettingsDraft) *nullable.Nullable[string] { return &draft.WaValues },
		save: func(c *Client, id string, params api.SavePreRunParams, text io.Reader) (*http.Response, error) {
			return c.api.SaveWAValuesWithBody(c.Context, id, new(api.SaveWAValuesParams(params)), "text/plain", text)
		},
	},
	"pre-run": {
		field: preRunField, get: api.ClientInterface.GetPreRun,
		in: func(draft *api.SettingsDraft) *nullable.Nullable[string] { return &draft.PreRunCommand },
		save: func(c *Client, id string, params api.SavePreRunParams, text io.Reader) (*http.Response, error) {
			return c.api.SavePreRunWithBody(c.Context, id, &params, "text/plain", text)
		},
	},
	"post-run": {
		field: postRunField, get: api.ClientInterface.GetPostRun,
		in: func(draft *api.SettingsDraft) *nullable.Nullable[string] { return &draft.PostRunCommand },
		save: func(c *Client, id string, params api.SavePreRunParams, text io.Reader) (*http.Response, error) {
			return c.api.SavePostRunWithBody(c.Context, id, new(api.SavePostRunParams(params)), "text/plain", text)
		},
	},
}

func (s *Session) textSetting() textSetting { return textSettings[s.Words[0]] }

// textCommands serve each of textSettings.
type textCommands struct {
	Get   getText   `cmd:"" help:"Print ${text}, byte for byte."`
	Check checkText `cmd:"" help:"Check a file as ${text}, and save nothing."`
	Save  saveText  `cmd:"" help:"Save a file as ${text}."`
}

func (textCommands) Help() string {
	return examples(
		"pre-run get prod > pre-run.sh",
		"pre-run check prod pre-run.sh --strict",
		"post-run save prod < post-run.sh")
}

// valuesCommands differ only in their examples.
type valuesCommands textCommands

func (valuesCommands) Help() string {
	return examples(
		"na-values get prod > values.yaml",
		"na-values check prod values.yaml --strict",
		"wa-values save prod < values.yaml")
}

// requireUTF8 is for a text that goes in JSON, which would put U+FFFD in the place of other bytes.
func requireUTF8(name string, text []byte) error {
	switch {
	case bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")):
		return fmt.Errorf("%s is UTF-16 text; save it as UTF-8", name)
	case !utf8.Valid(text):
		return fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", name)
	}
	return nil
}

type getText struct{ clusterArgument }

func (g getText) Run(c *Client) error {
	return c.printFile(g.Cluster, func(id string) (*http.Response, error) {
		return c.textSetting().get(c.api, c.Context, id)
	})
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
	if err := requireUTF8(k.name(), text); err != nil {
		return err
	}
	var draft api.SettingsDraft
	c.textSetting().in(&draft).Set(string(text))
	files := map[string]string{c.textSetting().field: k.name()}
	checked, err := onCluster[api.Check](c, k.Cluster, func(id string) (*http.Response, error) { return c.api.CheckSettings(c.Context, id, draft) })
	if err != nil {
		return err
	}
	if err := c.print(checked, "%s", findingLines(checked.Findings, files)); err != nil {
		return err
	}
	for _, finding := range checked.Findings {
		// A warning about another saved text is not this file's fault, and the same change may be fixing it.
		_, own := files[findingField(finding, files)]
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
		params := api.SavePreRunParams{BaseRevision: s.BaseRevision, Force: &s.Force}
		return c.textSetting().save(c, id, params, bytes.NewReader(text))
	})
	return c.reportSave(saved, err, map[string]string{c.textSetting().field: s.name()})
}

// findingField returns the text that a finding is shown under. One about the merged values names none, and is shown
// under a file that holds values.
func findingField(finding api.Finding, files map[string]string) string {
	if finding.Set != nil {
		return "" // It is in none of the cluster's own.
	}
	if finding.Field != nil {
		return *finding.Field
	}
	for _, field := range []string{naValuesField, waValuesField} {
		if files[field] != "" && files[preRunField] == "" {
			return field
		}
	}
	return preRunField
}

// findingLines writes findings as compilers do, so that editors and CI can link to them. One with no place is put at the start.
func findingLines(findings []api.Finding, files map[string]string) string {
	var lines strings.Builder
	for _, finding := range findings {
		field := findingField(finding, files)
		saved := savedText(cmp.Or(valueOf(finding.Field), field), valueOf(finding.Set))
		fmt.Fprintf(&lines, "%s:%d:%d: %s: %s [%s]\n", cmp.Or(files[field], saved),
			max(valueOf(finding.Line), 1), max(valueOf(finding.Column), 1), finding.Severity, finding.Message, finding.Code)
	}
	return lines.String()
}
