package cli

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
)

// applyFlags are those that diff and apply share, so that one shows what the other does.
type applyFlags struct {
	Dir   string `arg:"" help:"A folder like those that export writes."`
	Prune bool   `help:"Delete the clusters and value sets that the folder lacks, and revoke those clusters' keys."`
	Force bool   `help:"Go on in spite of errors about values."`
}

// send returns the console's answer, or nil if there is none. A refusal for findings has both an answer and an error.
func (a applyFlags) send(c *Client, dryRun bool) (*api.Applied, error) {
	files, err := readFolder(a.Dir)
	if err != nil {
		return nil, err
	}
	params := api.ApplyFilesParams{DryRun: &dryRun, Force: &a.Force}
	request := api.FilesToApply{Files: api.FleetFiles(files), Prune: &a.Prune}
	return applied(c.api.ApplyFiles(c.Context, &params, request)) //nolint:bodyclose // The reply's reader closes it.
}

func applied(response *http.Response, err error) (*api.Applied, error) {
	result, err := data[api.Applied](response, err)
	if err == nil {
		return &result, nil
	}
	refused, ok := errors.AsType[*refusedError](err)
	if !ok || json.Unmarshal(refused.data, &result) != nil || len(result.Findings) == 0 {
		return nil, err
	}
	if valueOf(result.Forceable) {
		return &result, errors.New("the check failed, and nothing was changed; --force would go on in spite of it")
	}
	return &result, errors.New("the check failed, and nothing was changed")
}

type diffCommand struct{ applyFlags }

func (diffCommand) Help() string {
	return "The exit status is 0 if the folder and the console are equal, 4 if they differ, and 1 for an error. " +
		"The diff quotes values, Pre Run and Post Run, so mind where it is logged.\n\n" + examples("diff fleet")
}

func (d diffCommand) Run(c *Client) error {
	result, err := d.send(c, true)
	if result == nil {
		return err
	}
	text := changeLines(result.Changes, d.Dir) + valueChangeLines(result.ValueChanges) +
		fileFindingLines(*result, d.Dir)
	if err := errors.Join(c.print(result, "%s", text), err); err != nil {
		return err
	}
	if len(result.Changes) == 0 {
		c.remark("The console agrees with %s.", d.Dir)
		return nil
	}
	c.remark("Apply would %s.", summary(*result))
	return ExitStatus(ExitWouldChange)
}

type applyCommand struct {
	applyFlags
	DryRun bool `help:"Check and list the changes, and make none."`
	proposeFlags
}

func (applyCommand) Help() string {
	return "The files are checked as a whole, and then all of them are stored or none. " +
		"What is equal makes no revision.\n\n" +
		examples("apply fleet", "apply fleet --prune", `apply fleet --propose --comment "More memory"`)
}

func (a applyCommand) Run(c *Client) error {
	result, err := a.send(c, a.DryRun)
	if result == nil {
		return err
	}
	text := fileFindingLines(*result, a.Dir)
	if err == nil {
		// The diffs are left out, since they may hold secrets and this is what CI logs.
		text = headingLines(result.Changes) + text
	}
	if err := errors.Join(c.print(result, "%s", text), err); err != nil {
		return err
	}
	changes := func(change api.AppliedChange) bool { return change.Action != api.ApplyActionKeep }
	switch {
	case result.Stored:
		c.remark("Applied, to %s. No running pod has changed.", plaintext.Count(result.Affected, "cluster"))
	case slices.ContainsFunc(result.Changes, changes):
		c.remark("Nothing was changed. Apply would %s.", summary(*result))
	default:
		c.remark("There is nothing to change.")
	}
	return nil
}
