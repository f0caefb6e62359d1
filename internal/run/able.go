package run

import (
	"cmp"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// checkAble refuses the shell installer, or an older runner, for a run that needs what it cannot do.
func checkAble(asked request, kind plan.Kind, desired plan.Desired, seen cluster.Cluster) error {
	if asked.knowsAdoption() || kind == plan.SendAutoscalerConfig {
		return nil
	}
	need := needsCurrentRunner(kind, desired, seen)
	if need != "" && asked.Version > 0 {
		return refusal.Invalid.Errorf("This runner is too old to %s. Nothing was changed. "+
			"Get a new command, or upgrade the client.", need)
	}
	if need = cmp.Or(need, needsRunner(kind, desired)); need != "" && !asked.seesLiveState() {
		return refusal.Invalid.Errorf("The shell installer cannot %s. Nothing was changed. "+
			"Get a new command, and run it on a machine that can start the runner.", need)
	}
	return nil
}

// needsCurrentRunner says what a run has to do that takes version 3 of the protocol, or returns "".
func needsCurrentRunner(kind plan.Kind, desired plan.Desired, seen cluster.Cluster) string {
	for _, each := range desired.TouchedBy(kind) {
		state := seen.States[each.Name]
		if owner := plan.ManagedBy(state.Seen, state.Found); owner != "" {
			return "leave alone what " + owner + " manages"
		}
	}
	switch kind {
	case plan.Adopt:
		return "adopt a release"
	case plan.Rollback:
		return "roll back"
	default:
	}
	for _, each := range desired.TouchedBy(kind) {
		if each.Adoption != nil && kind != plan.Uninstall {
			return "keep an adopted release as it is"
		}
	}
	// A release holds what they were filled with until other values are applied.
	hasReferences := func(of plan.Component) bool {
		attempted := seen.States[of.Name].Past.Last().Inputs
		return of.HasReferences() || seen.Installed[of.Name].Applied.References || attempted != nil && attempted.References
	}
	if slices.ContainsFunc(desired.Components, hasReferences) && kind != plan.Status {
		return "fill or mask the references in this cluster's stored values"
	}
	return ""
}

// needsRunner says what a run has to do that the shell installer cannot, or returns "".
func needsRunner(kind plan.Kind, desired plan.Desired) string {
	for _, each := range desired.Components {
		if each.Release != each.Name.Spec().DefaultRelease {
			return "work on a cluster with other release names, such as " + each.Release.String()
		}
	}
	switch {
	case kind == plan.Uninstall:
		return ""
	case kind == plan.Status:
		return "report the status"
	case desired.LeaveCRDs:
		return "check CRDs that it must leave alone, as manageCRDs asks"
	case desired.StopOnDrift:
		return "find hand edits, as onDrift asks"
	}
	return ""
}
