package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

// maxSetAttempts is how often a change is put on top of a colleague's newer revision.
const maxSetAttempts = 3

// valueSetParts are the parts of a set that a command changes.
type valueSetParts struct {
	valueSetArgument
	Selector *string  `short:"l" help:"The clusters that get it, such as env=prod. --selector= matches them all."`
	Priority *int     `placeholder:"N" help:"The higher set wins. Write a negative one as --priority=-1."`
	NAValues *string  `name:"na-values" placeholder:"FILE" help:"A YAML file of the Node Autoscaler's values, or -."`
	WAValues *string  `name:"wa-values" placeholder:"FILE" help:"The same for the Workload Autoscaler."`
	Unset    []string `placeholder:"PART" help:"Texts to clear: na-values or wa-values."`
}

// read returns a draft of the parts that were given, and what names their files.
func (p valueSetParts) read(s *Session) (api.ValueSetDraft, fileOf, error) {
	given := api.ValueSetDraft{Selector: p.Selector, Priority: p.Priority}
	texts := map[string]**string{"na-values": &given.NaValues, "wa-values": &given.WaValues}
	files, err := s.readValues(p.NAValues, p.WAValues, func(flag, text string) { *texts[flag] = &text })
	if err != nil {
		return given, nil, err
	}
	for _, name := range p.Unset {
		if text, known := texts[name]; !known || *text != nil {
			err := fmt.Errorf("--unset takes na-values or wa-values, unless that is given too, and not %q", name)
			return given, nil, exitError{ExitUsage, err}
		}
		*texts[name] = new("")
	}
	return given, func(finding api.ClusterFinding) string {
		if valueOf(finding.Set) != p.Name {
			return ""
		}
		return files[valueOf(finding.Field)]
	}, nil
}

// save sends the set with these parts changed. The route replaces a whole set, so the rest is read first, and sent
// with its revision. A colleague's save in between is therefore never undone.
func (p valueSetParts) save(c *Client, flags setChangeFlags) (saved api.SavedValueSet, file fileOf, err error) {
	given, file, err := p.read(c.Session)
	if err != nil {
		return saved, nil, err
	}
	for range maxSetAttempts {
		draft, errDraft := p.onCurrent(c, given, "--selector")
		if errDraft != nil {
			return saved, file, errDraft
		}
		draft.BaseRevision = cmp.Or(flags.BaseRevision, draft.BaseRevision)
		params := &api.SaveValueSetParams{Force: &flags.Force, DryRun: &flags.DryRun}
		//nolint:bodyclose // The reply's reader closes it.
		saved, err = data[api.SavedValueSet](c.api.SaveValueSet(c.Context, p.Name, params, draft))
		if !isRace(err) || flags.BaseRevision != nil {
			break
		}
	}
	return saved, file, err
}

// onCurrent fills in what was not given from the set as it now is.
func (p valueSetParts) onCurrent(c *Client, given api.ValueSetDraft, selectorFlag string) (api.ValueSetDraft, error) {
	current, err := p.get(c)
	switch isNew := refusedWith(err, http.StatusNotFound); {
	case isNew && given.Selector == nil:
		// A misspelt name would otherwise make a set for every cluster.
		return given, fmt.Errorf("there is no value set %q; a new one needs %s, or %[2]s= for every cluster",
			p.Name, selectorFlag)
	case err != nil && !isNew:
		return given, err
	}
	return api.ValueSetDraft{
		Selector: cmp.Or(given.Selector, &current.Selector), Priority: cmp.Or(given.Priority, &current.Priority),
		NaValues: cmp.Or(given.NaValues, current.NaValues), WaValues: cmp.Or(given.WaValues, current.WaValues),
		BaseRevision: &current.Revision,
	}, nil
}

func refusedWith(err error, status int) bool {
	refused, ok := errors.AsType[*refusedError](err)
	return ok && refused.status == status
}

// isRace reports whether a colleague's save may have caused a refusal.
func isRace(err error) bool {
	refused, ok := errors.AsType[*refusedError](err)
	return ok && refused.status == http.StatusConflict && !refused.needsApproval
}

type setValueSet struct {
	valueSetParts
	setChangeFlags
}

func (s setValueSet) Run(c *Client) error {
	saved, file, err := s.save(c, s.setChangeFlags)
	return c.reportSet(saved, err, s.DryRun, file)
}

type checkValueSet struct {
	valueSetParts
	Strict bool `help:"Fail on warnings too."`
}

func (k checkValueSet) Run(c *Client) error {
	checked, file, err := k.save(c, setChangeFlags{DryRun: true})
	failed := errors.New("the check failed")
	if err := c.reportSet(checked, err, true, file); errors.Is(err, errNothingSaved) {
		return failed
	} else if err != nil {
		return err
	}
	for _, finding := range checked.Findings {
		// An error that the set already has stops no save, but is still an error.
		if finding.Severity == api.ClusterFindingSeverityError ||
			k.Strict && finding.Severity == api.ClusterFindingSeverityWarning {
			return failed
		}
	}
	return nil
}
