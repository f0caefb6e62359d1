package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
)

type valueSetCommands struct {
	List    listValueSets   `cmd:"" help:"List the value sets."`
	Get     getValueSet     `cmd:"" help:"Show one, or print one of its texts byte for byte."`
	Set     setValueSet     `cmd:"" aliases:"save" help:"Add one, or change some of it. The rest stays as it is."`
	Check   checkValueSet   `cmd:"" help:"Check a change against every cluster that it reaches, and save nothing."`
	Delete  deleteValueSet  `cmd:"" help:"Take one from its clusters. Its history stays."`
	History valueSetHistory `cmd:"" aliases:"revisions" help:"List its revisions, newest first."`
	Restore restoreValueSet `cmd:"" help:"Save an earlier revision as a new one, also of a deleted set."`
}

func (valueSetCommands) Help() string {
	return examples(
		"value-sets set prod -l env=prod --na-values prod.yaml --dry-run",
		"value-sets set prod --priority 10",
		"value-sets get prod --na-values > prod.yaml",
		"value-sets check prod --na-values prod.yaml --strict",
		"value-sets restore prod 3")
}

type valueSetArgument struct {
	Name string `arg:"" help:"The set's name."`
}

// Validate is called by the flag parser. These would make the request's path name another route.
func (a valueSetArgument) Validate() error {
	if a.Name == "." || a.Name == ".." {
		return fmt.Errorf("%q cannot name a value set", a.Name)
	}
	return nil
}

func (a valueSetArgument) get(c *Client) (api.ValueSet, error) {
	return data[api.ValueSet](c.api.GetValueSet(c.Context, a.Name)) //nolint:bodyclose // The reply's reader closes it.
}

type listValueSets struct {
	Deleted bool `help:"List the deleted ones, which can be restored."`
}

func (l listValueSets) Run(c *Client) error {
	found, err := collect[api.ValueSet](0, func(cursor *string, size *int) (*http.Response, error) {
		params := &api.ListValueSetsParams{Deleted: &l.Deleted, Cursor: cursor, Limit: size}
		return c.api.ListValueSets(c.Context, params)
	})
	if err != nil {
		return err
	}
	if l.Deleted {
		return table(c.Session, found, "NAME REVISION DELETED AUTHOR", func(set api.ValueSet) []any {
			return []any{set.Name, set.Revision, valueOf(set.CreatedAt), set.Author}
		})
	}
	return table(c.Session, found, "NAME SELECTOR PRIORITY CLUSTERS REVISION", func(set api.ValueSet) []any {
		return []any{set.Name, selectorText(set.Selector), set.Priority, set.Affected, set.Revision}
	})
}

type getValueSet struct {
	valueSetArgument
	NAValues bool `name:"na-values" xor:"text" help:"Print only the Node Autoscaler's values, byte for byte."`
	WAValues bool `name:"wa-values" xor:"text" help:"The same for the Workload Autoscaler."`
}

func (g getValueSet) Run(c *Client) error {
	set, err := g.get(c)
	if err != nil || !g.NAValues && !g.WAValues {
		return c.describe(set, err)
	}
	text := set.NaValues
	if g.WAValues {
		text = set.WaValues
	}
	if text == nil {
		return errors.New("this key may not read values")
	}
	return c.print(*text, "%s", *text)
}

type valueSetHistory struct {
	valueSetArgument
	limitFlag
}

// Validate is called by the flag parser.
func (h valueSetHistory) Validate() error {
	return cmp.Or(h.valueSetArgument.Validate(), h.limitFlag.Validate())
}

func (h valueSetHistory) Run(c *Client) error {
	found, err := collect[api.ValueSetRevision](h.Limit, func(cursor *string, size *int) (*http.Response, error) {
		params := &api.ListValueSetRevisionsParams{Cursor: cursor, Limit: size}
		return c.api.ListValueSetRevisions(c.Context, h.Name, params)
	})
	if err != nil {
		return err
	}
	return table(c.Session, found, "REVISION SAVED AUTHOR CHANGED", func(revision api.ValueSetRevision) []any {
		changed := strings.Join(revision.Changed, ", ")
		if valueOf(revision.Deleted) {
			changed = "deleted"
		} else if revision.RestoredFrom != nil {
			changed = strings.TrimSpace(fmt.Sprintf("%s (restored from %d)", changed, *revision.RestoredFrom))
		}
		return []any{revision.Revision, valueOf(revision.CreatedAt), authorText(revision.Author, revision.Approver), changed}
	})
}

type setChangeFlags struct {
	DryRun bool `help:"Show the findings and which values would change where, and save nothing."`
	saveFlags
}

type deleteValueSet struct {
	valueSetArgument
	Yes bool `short:"y" help:"Confirm it."`
	setChangeFlags
}

func (d deleteValueSet) Run(c *Client) error {
	if !d.Yes && !d.DryRun && !d.Propose {
		err := errors.New("this takes the set from its clusters; add --dry-run to see the effect, or --yes to confirm")
		return exitError{ExitUsage, err}
	}
	params := &api.DeleteValueSetParams{BaseRevision: d.BaseRevision, Force: &d.Force, DryRun: &d.DryRun}
	//nolint:bodyclose // The reply's reader closes it.
	saved, err := data[api.SavedValueSet](c.api.DeleteValueSet(c.Context, d.Name, params))
	return c.reportSet(saved, err, d.DryRun, nil)
}

type restoreValueSet struct {
	valueSetArgument
	Revision int64 `arg:"" help:"The revision to bring back."`
	setChangeFlags
}

func (r restoreValueSet) Run(c *Client) error {
	params := &api.RestoreValueSetParams{BaseRevision: r.BaseRevision, Force: &r.Force, DryRun: &r.DryRun}
	//nolint:bodyclose // The reply's reader closes it.
	saved, err := data[api.SavedValueSet](c.api.RestoreValueSet(c.Context, r.Name, r.Revision, params))
	if err == nil && len(saved.Changes) > 0 {
		c.remark("%s", strings.TrimSuffix(diffText(saved.Changes), "\n"))
	}
	return c.reportSet(saved, err, r.DryRun, nil)
}

// reportSet shows what a change of a set did, or would do, or why it was refused.
func (c *Client) reportSet(saved api.SavedValueSet, err error, dryRun bool, file fileOf) error {
	if err != nil {
		return c.reportRefusal(err, file)
	}
	lines := groupedFindingLines(saved.Findings, file) + omittedLine(saved.OmittedFindings)
	if dryRun {
		lines += valueChangeLines(saved.ValueChanges) + omittedLine(saved.OmittedValueChanges)
	}
	if err := c.print(saved, "%s", lines); err != nil {
		return err
	}
	reach := plaintext.Count(saved.Affected, "cluster")
	switch {
	// A restore makes a revision even of equal content, so its dry run answers with one that does not exist.
	case len(saved.Changes) == 0 && dryRun:
		c.remark("Nothing differs. %s reaches %s. Nothing was saved.", saved.Name, reach)
	case len(saved.Changes) == 0:
		c.remark("Nothing differs. %s is at revision %d, and reaches %s.", saved.Name, saved.Revision, reach)
	case dryRun:
		c.remark("This reaches %s, and would change %d. Nothing was saved.", reach, saved.Changed)
	case valueOf(saved.Deleted):
		c.remark("Deleted %s from %s. No running pod has changed.", saved.Name, reach)
	default:
		c.remark("%s is at revision %d. It reaches %s, and changed %d. No running pod has changed.",
			saved.Name, saved.Revision, reach, saved.Changed)
	}
	return nil
}
