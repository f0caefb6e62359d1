package preview

import (
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// Change is what a cluster should have, before an edit and after it.
type Change struct{ Before, After plan.Desired }

// MayPredate reports whether any of the findings after the change could be older than it.
// If none could, the change answers for all, and the cluster need not be checked as it was.
func (c Change) MayPredate(findings []check.Finding) bool {
	return slices.ContainsFunc(findings, c.leavesAlone)
}

// AnswersFor returns the findings after the change that are in the texts which it edits, and elsewhere those that
// are new. An older one was forced in, or a release or a newer check has found it since.
func (c Change) AnswersFor(after, before []check.Finding) []check.Finding {
	isEdited := func(finding check.Finding) bool { return !c.leavesAlone(finding) }
	return Gained(after, slices.DeleteFunc(slices.Clone(before), isEdited))
}

// leavesAlone reports whether the change keeps the text that a finding is about. One about no text is about the
// merged values, so each of the cluster's own texts of values has to be kept.
func (c Change) leavesAlone(finding check.Finding) bool {
	if finding.Field == "" {
		return c.keeps(check.NAValues, "") && c.keeps(check.WAValues, "") && c.keeps(check.PreRun, "")
	}
	return c.keeps(finding.Field, finding.Set) && (finding.OtherSet == "" || c.keeps(finding.Field, finding.OtherSet))
}

func (c Change) keeps(field check.Field, set string) bool {
	before, after := textOf(c.Before, field, set), textOf(c.After, field, set)
	return before == after || shell.Normalize(before) == shell.Normalize(after)
}

// textOf returns a text of one of the cluster's sets, or with no set its own.
func textOf(desired plan.Desired, field check.Field, set string) string {
	name := component.NA
	switch field {
	case check.PreRun:
		return desired.PreRun
	case check.PostRun:
		return desired.PostRun
	case check.WAValues:
		name = component.WA
	}
	for _, stored := range storedOf(desired, name) {
		if stored.Origin.Set() == set {
			return stored.Text
		}
	}
	return ""
}

// Gained removes one finding for each old one, so that a fault in one overlay cannot hide the same in another.
// An equal finding goes first. Failing that the words may differ, since many name the chart's version.
func Gained(findings, old []check.Finding) []check.Finding {
	findings = slices.Clone(findings)
	var reworded []check.Finding
	for _, each := range old {
		if at := slices.Index(findings, each); at >= 0 {
			findings = slices.Delete(findings, at, at+1)
		} else {
			reworded = append(reworded, each)
		}
	}
	for _, each := range reworded {
		if at := slices.IndexFunc(findings, each.SameAs); at >= 0 {
			findings = slices.Delete(findings, at, at+1)
		}
	}
	return findings
}
