package web

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
)

// advisor turns a cluster's status into notes. It does no I/O.
type advisor struct {
	cluster fleet.Overview
	path    string
	latest  *run.Run
	failed  map[int64]*run.Run
}

func (a advisor) notes() (notes []note) {
	add := func(about topic, why cause, next nextStep) {
		at := slices.IndexFunc(notes, func(each note) bool { return each.Topic == about && each.Next == next })
		if at < 0 {
			first := !slices.ContainsFunc(notes, func(each note) bool { return each.Topic == about })
			at, notes = len(notes), append(notes, note{Topic: about, Anchored: first, Next: next})
		}
		// A run that failed on both components shows its step once, under the last of them.
		if earlier := notes[at].Causes; len(earlier) > 0 && why.Run != nil {
			earlier[len(earlier)-1].Run = nil
		}
		notes[at].Causes = append(notes[at].Causes, why)
	}
	if about, why, next := a.ofCluster(); about != "" {
		add(about, cause{Text: why}, next)
	}
	about, causes, next := a.ofAgent()
	for _, why := range causes {
		add(about, cause{Text: why}, next)
	}
	for _, status := range a.cluster.Components {
		for _, condition := range status.Conditions() {
			why, next := a.ofCondition(status, condition)
			add(topic(condition), why, next)
		}
		if about, why, next := a.ofState(status); about != "" {
			add(about, cause{Text: why}, next)
		}
	}
	slices.SortStableFunc(notes, func(x, y note) int { return x.Topic.rank() - y.Topic.rank() })
	return notes
}

// ofCluster explains a cluster in which nothing is known to run.
func (a advisor) ofCluster() (topic, string, nextStep) {
	first := a.cluster.Components[0]
	install := forOperator("review the settings and run the install command",
		a.command(installKind(first.Component), "install"), a.settings())
	if first.Target == nil {
		do := "publish a release that has a chart for the " + first.Component.Spec().Title
		install = nextStep{do, auth.Administer, releasesLink, releasesLink}
	}
	switch {
	case a.all(fleet.Unknown) && a.cluster.KubeSystemUID == "":
		return topicNeverConnected,
			"This record is not bound to a Kubernetes cluster, so its state is unknown. A first install binds it.",
			install
	case a.all(fleet.Unknown):
		return topicUnknown, "No run has reported this cluster's state yet, so it is unknown.", a.look()
	case a.all(fleet.Absent):
		return topicNotInstalled, "No autoscaler is installed.", install
	default:
		return "", "", nextStep{}
	}
}

func (a advisor) all(presence fleet.Presence) bool {
	return !slices.ContainsFunc(a.cluster.Components, func(status fleet.Status) bool {
		return status.Presence != presence || status.Adoptable || len(status.Conditions()) > 0
	})
}

// ofState explains what is not a condition, and still decides what can be done with a component.
func (a advisor) ofState(status fleet.Status) (topic, string, nextStep) {
	title := titleOf(status)
	switch {
	case status.Presence == fleet.External:
		values := pageLink{"Get the values file", a.path + "/values"}
		return topicExternal, fmt.Sprintf("%s is managed by %s, so no command changes it.", title, status.ManagedBy),
			forOperator("give the values file to that tool whenever the settings change", values, a.settings())
	case status.Adoptable:
		return topicAdoptable, title + " runs already, and the console did not install it." + foundIn(status),
			forOperator("adopt it, which restarts no pod",
				pageLink{"Adopt it", a.commandPath(plan.Adopt)}, a.settings())
	case status.Held:
		held := status.Past.Hold.Run
		return topicHeld,
			fmt.Sprintf("Run %d of the %s was rolled back, so unattended upgrades will not apply the same again.",
				held, status.Component.Spec().Title),
			forOperator("change the values or the target release, or else upgrade by hand to try again",
				pageLink{"Open Settings", a.path + "/settings"}, a.run(held))
	case status.Presence == fleet.Incomplete && status.FailedRun == 0:
		return topicIncomplete, title + "'s first install has not finished.",
			a.unlessRunning(status, forOperator(
				"run the install command again", a.command(installKind(status.Component), "install"), a.history(),
			))
	case status.Presence == fleet.Unknown && status.FailedRun == 0 && !a.all(fleet.Unknown):
		return topicUnknown, "No run has looked for the " + status.Component.Spec().Title + " yet.", a.look()
	default:
		return "", "", nextStep{}
	}
}

func (a advisor) ofCondition(status fleet.Status, condition fleet.Condition) (cause, nextStep) {
	title, saved := titleOf(status), a.cluster.Settings
	upgrade := forOperator("run the upgrade command", a.command(plan.Upgrade, "upgrade"), a.history())
	switch condition {
	case fleet.Behind, fleet.Ahead:
		return a.ofVersion(status, a.unlessAgentWill(saved.AllowsAutoApply() || saved.AllowsAutoUpgrade(), upgrade))
	case fleet.Pending:
		// A cluster's history has no change of a set.
		if slices.Equal(status.Edits, []plan.Edit{plan.SetEdit}) {
			upgrade.Read = pageLink{"See the value sets", "/value-sets"}
		}
		upgrade = a.unlessAgentWill(saved.AllowsAutoApply(), upgrade)
		return cause{Text: pendingCause(status)}, a.unlessRunning(status, upgrade)
	case fleet.Drifted:
		planned := pageLink{"Get the plan command", a.commandPath(plan.Upgrade) + "&plan=true"}
		return cause{Text: title + " was edited by hand.", Drift: status.Seen.Drift},
			forOperator("plan an upgrade to see which edits it would undo, and put those to keep into the values",
				planned, a.history())
	case fleet.Unhealthy:
		next := a.look()
		next.Do = fmt.Sprintf("find the fault with `kubectl get pods --namespace %s`, and run the status command once "+
			"it is fixed", a.cluster.Release(status.Component).Namespace)
		return cause{Text: fmt.Sprintf("%s is not ready: %s.", title, status.Seen.Problems())}, next
	default:
		return a.ofFailure(status)
	}
}

func (a advisor) ofVersion(status fleet.Status, upgrade nextStep) (cause, nextStep) {
	why := fmt.Sprintf("%s is at %s, and its target is %s, of release %s.",
		titleOf(status), status.InstalledVersion, status.Target.Version, status.Target.Release.Version)
	release := pageLink{"See the target release", "/releases/" + url.PathEscape(status.Target.Release.Version)}
	switch {
	case status.Advice != "":
		return cause{Text: reword(status.Advice)},
			forOperator("follow this advice, since an upgrade would be refused", releasesLink, releasesLink)
	case status.Ahead:
		return cause{Text: why + " An upgrade would be refused."},
			forOperator("choose a newer target release", pageLink{"Open Settings", a.path + "/settings"}, release)
	default:
		upgrade.Read = release
		return cause{Text: why}, upgrade
	}
}

func pendingCause(status fleet.Status) string {
	title := status.Component.Spec().Title
	switch {
	case status.UnfinishedRun != 0:
		return fmt.Sprintf("Run %d began to change the %s, and has not finished.", status.UnfinishedRun, title)
	case len(status.Edits) == 0:
		return "The " + title + " lacks a saved change."
	default:
		return fmt.Sprintf("The %s lacks a saved change to %s.", title, inWords(status.Edits))
	}
}

func (a advisor) ofFailure(status fleet.Status) (cause, nextStep) {
	why := cause{Run: a.failed[status.FailedRun], Text: fmt.Sprintf(
		"Run %d failed on the %s, and no run has changed it since.", status.FailedRun, status.Component.Spec().Title)}
	again := pageLink{"Get the command", a.path + "/commands"}
	if why.Run == nil {
		return why, forOperator("run the command again, since that run is too old to be kept", again, a.history())
	}
	// The pages offer no unattended upgrade, and a manual one ends the failure too.
	if kind := why.Run.Kind; !kind.Unattended() {
		again.Path = a.commandPath(kind)
	}
	return why, forOperator("fix the cause, and run the command again", again, a.run(status.FailedRun))
}

// unlessRunning replaces a step while the run that is changing the component is still at work.
func (a advisor) unlessRunning(status fleet.Status, next nextStep) nextStep {
	if a.latest == nil || a.latest.ID != status.UnfinishedRun || a.latest.Status != run.Running {
		return next
	}
	return nextStep{Do: "wait for the run to end", Needs: auth.Read, Act: a.run(a.latest.ID)}
}

func (a advisor) look() nextStep {
	return forOperator("run the status command, which changes nothing", a.command(plan.Status, "status"), a.history())
}

func (a advisor) commandPath(kind plan.Kind) string { return a.path + "/commands?kind=" + string(kind) }

func (a advisor) command(kind plan.Kind, name string) pageLink {
	return pageLink{"Get the " + name + " command", a.commandPath(kind)}
}

func (a advisor) run(id int64) pageLink {
	return pageLink{fmt.Sprint("See run ", id), fmt.Sprint(a.path, "/runs/", id)}
}

func (a advisor) settings() pageLink { return pageLink{"See the settings", a.path + "/settings"} }
func (a advisor) history() pageLink  { return pageLink{"See the history", a.path + "/history"} }

func titleOf(status fleet.Status) string { return "The " + status.Component.Spec().Title }

func foundIn(status fleet.Status) (text string) {
	for _, found := range status.Found {
		text += fmt.Sprintf(" Found: %s.", found)
	}
	return text
}

func installKind(name component.Name) plan.Kind {
	if name == component.NA {
		return plan.InstallNA
	}
	return plan.InstallWA
}

// inWords joins edits as a sentence would: "a, b and c".
func inWords(edits []plan.Edit) (text string) {
	for i, edit := range edits {
		if i > 0 && i == len(edits)-1 {
			text += " and "
		} else if i > 0 {
			text += ", "
		}
		text += string(edit)
	}
	return text
}
