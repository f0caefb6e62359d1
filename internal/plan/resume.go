package plan

import "slices"

// resumed returns the change that an agent's run finishes, if an earlier run was cut short after Helm had deployed the
// target version. An unattended upgrade finishes none that applied edits.
func (p *planner) resumed(of Component) (_ Change, resumes bool) {
	history, last := p.Facts.Histories[of.Name], p.Past[of.Name].Last()
	newest := history.Newest()
	mayFinish := p.Kind == AutoApply || p.Kind == AutoUpgrade && last.Inputs == nil
	return last, mayFinish && p.Unfinished[of.Name] && !last.IsRollback && last.Undoing == nil &&
		newest.Status == "deployed" && newest.RollbackTo == 0 && newest.Number > last.Newest &&
		newest.ChartVersion == of.Target.Version && newest.ChartVersion == last.Version &&
		last.Before.Revision != 0 && history.previous() != 0
}

// upgradesOver reports whether an agent's run makes the very upgrade that Helm was in when an earlier run was cut short.
func (p *planner) upgradesOver(of Component) bool {
	newest, last := p.Facts.Histories[of.Name].Newest(), p.Past[of.Name].Last()
	sameValues := p.Kind == AutoUpgrade && last.Inputs == nil ||
		p.Kind == AutoApply && last.Inputs != nil && p.Desired.repeats(*last.Inputs, of)
	return p.ForAgent && sameValues && p.Unfinished[of.Name] && !last.IsRollback && last.Undoing == nil &&
		(newest.Status == "pending-upgrade" || newest.Status == "failed") && newest.RollbackTo == 0 &&
		newest.Number > last.Newest && newest.ChartVersion == of.Target.Version
}

// previous returns the number of the revision that the newest has superseded, or 0.
func (h History) previous() int {
	for _, revision := range slices.Backward(h) {
		if revision.Status == "superseded" {
			return revision.Number
		}
	}
	return 0
}
