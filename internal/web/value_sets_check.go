package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/autofix"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/httpapi"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
)

// sampleSize is how many clusters are checked for a page that opens, or as the user types.
const sampleSize = 20

// setCheck is what a check of a change to one set found.
type setCheck struct {
	// Done is false if nothing could be checked, or nothing was asked.
	Done              bool
	Affected, Changed int
	// Equal means that the set would stay as it is.
	Equal bool
	// Sampled is how many clusters were checked, or 0 if all were.
	Sampled int
	Report  reportView
	// Refused means that an error stops the change, unless it is Forceable and forced.
	Refused, Forceable bool
}

// setCheckOf takes what a change returned. Any error but a rejection gives a check that is not done.
func setCheckOf(outcome changeset.Outcome, err error) (checked setCheck) {
	if rejected, ok := errors.AsType[*changeset.RejectedError](err); ok {
		outcome, checked.Refused, checked.Forceable = rejected.Outcome, true, rejected.Forceable
	} else if err != nil {
		return checked
	}
	checked.Done, checked.Affected, checked.Changed = true, outcome.Affected, outcome.Changed
	checked.Equal = !outcome.Sets[0].Changed()
	checked.Sampled, checked.Report = outcome.Sampled, reportOf(outcome.Report)
	return checked
}

// setOptions reads which button was pressed.
func (v *visit) setOptions() changeset.Options {
	return changeset.Options{
		Force: v.r.PostForm.Has("force"), DryRun: v.r.PostForm.Has("preview"), Progress: httpapi.ProgressOf(v.ctx),
	}
}

// placeIn ties the findings that lie in a form's own texts to its editors, and offers their fixes.
func (c setCheck) placeIn(form setForm, name string) {
	for i, finding := range c.Report.Findings {
		if own := finding.Set == name && finding.Field != ""; own {
			finding.Set = ""
			finding.Fixed, _ = autofix.Apply(*form.text(finding.Field), nil, finding.Finding)
			c.Report.Findings[i] = finding
		} else {
			c.Report.Findings[i].Elsewhere = true
		}
	}
}

func (c setCheck) checked() (checkedList, error) {
	marks := make([]mark, len(c.Report.Findings))
	for i, finding := range c.Report.Findings {
		marks[i] = finding.mark()
		// Under its line, a finding that only some clusters have has to say which.
		if count := finding.Clusters.Total; count > 0 && count < cmp.Or(c.Sampled, c.Affected) {
			clusters := preview.Clusters{Named: finding.Clusters.Named, Count: count}
			marks[i].Message += fmt.Sprintf(" This concerns %s.", clusters)
		}
	}
	html, err := execute("value-set", "set-findings", c)
	return checkedList{marks, string(html)}, err
}

// Script returns the findings as the editors' script takes them.
func (c setCheck) Script() (string, error) {
	list, err := c.checked()
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal(setReply{Values: &list})
	return string(encoded), err
}

// setReply is a check for a page's script. Parts holds HTML by the ID of the element that it fills.
type setReply struct {
	Values *checkedList      `json:"values,omitempty"`
	Parts  map[string]string `json:"parts,omitempty"`
}

// scripted reports whether the form was sent by browser/src/progress.ts, which takes a reply in parts.
func (v *visit) scripted() bool { return v.r.Header.Get("Accept") == api.ProgressType }

// renderParts answers a page's script. A part's template is named by the prefix and the part's ID.
func (v *visit) renderParts(page, prefix string, view any, findings *checkedList, parts ...string) error {
	v.Page, v.status = view, http.StatusOK
	reply := setReply{Values: findings, Parts: map[string]string{}}
	for _, part := range parts {
		html, err := execute(page, prefix+part, v)
		if err != nil {
			return err
		}
		reply.Parts[part] = string(html)
	}
	encoded, err := json.Marshal(reply)
	if err != nil {
		return fmt.Errorf("encode a check: %w", err)
	}
	v.write("application/json", append(encoded, '\n'))
	return nil
}
