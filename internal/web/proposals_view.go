package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/approval"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
)

// proposalView is a proposal, or the draft of one, for templates/pages/shared/proposal.html.
type proposalView struct {
	approval.Proposal
	Changes []changeView
	Report  reportView
	// Reached holds the first of its clusters, and Unlisted counts the others.
	Reached             []protect.Cluster
	Unlisted, Protected int
}

type changeView struct {
	approval.Change
	Diff []diffLine
}

func (v *visit) viewProposal(of approval.Proposal) proposalView {
	view := proposalView{Proposal: of, Report: reportOf(of.Report), Protected: countProtected(of)}
	if len(of.Clusters) == 1 {
		view.Report = clusterReportOf(of.Report)
	}
	view.Reached = of.Clusters[:min(len(of.Clusters), maxListedClusters)]
	view.Unlisted = len(of.Clusters) - len(view.Reached)
	for _, change := range of.Changes {
		view.Changes = append(view.Changes, changeView{change, v.diffOfChange(change)})
	}
	return view
}

func countProtected(of approval.Proposal) int {
	return len(slices.DeleteFunc(slices.Clone(of.Clusters), func(each protect.Cluster) bool { return !each.Protected }))
}

func (v *visit) diffOfChange(change approval.Change) (lines []diffLine) {
	for _, each := range change.Diffs {
		each.Setting = partLabel(each.Setting)
		if v.CanReadShell() {
			lines = append(lines, linesOf(each)...)
		} else {
			lines = append(lines, diffLine{"setting", each.Setting})
		}
	}
	for i := range lines {
		lines[i].Text = plaintext.SpellInvisible(lines[i].Text)
	}
	return lines
}

// partLabels names what a proposal can change beside settings.
var partLabels = map[string]string{
	"record": "Record", "valueSets": "Value sets", "binding": "Binding", "rollout": "Rollout",
}

func partLabel(name string) string { return cmp.Or(partLabels[name], label(name)) }

// proposalTitle puts the list of fields that a title may end with in the pages' terms.
func proposalTitle(of approval.Proposal) string {
	at := strings.LastIndex(of.Title, ": ")
	if at < 0 {
		return of.Title
	}
	return of.Title[:at] + listedField.ReplaceAllStringFunc(of.Title[at:], partLabel)
}
