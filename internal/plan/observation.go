package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// MostDrift bounds the drift that is reported for one component.
const MostDrift = 100

// Observation is the state of one component, as a run saw it. It is zero if there is no release.
type Observation struct {
	// Status is Helm's word for the newest revision.
	Status string `json:"status,omitempty"`
	// Version and Revision are those of the revision that was last deployed, if one was.
	Version  string `json:"version,omitempty"`
	Revision int    `json:"revision,omitempty"`
	// Chart and Sample are also that revision's.
	Chart  string `json:"chart,omitempty"`
	Sample bool   `json:"sample,omitempty"`
	// Unready describes each workload that lacks pods.
	Unready []string `json:"unready,omitempty"`
	Drift   []Drift  `json:"drift,omitempty"`
	// NodeAgent and StorageClass are the live choices of a component that has them.
	NodeAgent    *bool  `json:"nodeAgent,omitempty"`
	StorageClass string `json:"storageClass,omitempty"`
	// ManagedBy names the Argo CD application or the Flux object that keeps the component up to date, if one does.
	ManagedBy string `json:"managedBy,omitempty"`
}

// Drift is a field of a live object, or a value of a release, that differs from what was last applied.
type Drift struct {
	// Object is Kind/name. The Helm release itself has the kind ReleaseKind.
	Object string `json:"object"`
	// Path is "." for an object that was deleted.
	Path string `json:"path"`
}

// ReleaseKind stands for a Helm release where an object's kind would.
const ReleaseKind = "Release"

func (d Drift) String() string {
	if d.Path == "." {
		return d.Object + " (deleted)"
	}
	return d.Object + " " + d.Path
}

// IsOfRelease reports whether Helm was run by hand.
func (d Drift) IsOfRelease() bool { return strings.HasPrefix(d.Object, ReleaseKind+"/") }

// Observation returns what the history alone tells.
func (h History) Observation() Observation {
	if len(h) == 0 || h.Newest().Status == "uninstalled" {
		return Observation{}
	}
	deployed, _ := h.Deployed()
	return Observation{
		Status: h.Newest().Status, Version: deployed.ChartVersion, Revision: deployed.Number,
		Chart: deployed.Chart, Sample: deployed.Sample,
	}
}

// Exists reports whether there is a release, in any state.
func (o Observation) Exists() bool { return o.Status != "" }

// Healthy also holds where there is no release.
func (o Observation) Healthy() bool { return o.Problems() == "" }

// Problems says what makes the component unhealthy.
func (o Observation) Problems() string {
	problems := o.Unready
	if o.Exists() && o.Status != "deployed" {
		problems = slices.Concat([]string{"the release is " + o.Status}, problems)
	}
	return strings.Join(problems, ", ")
}

// describeState is the plan of a status command, which has no steps.
func (p *planner) describeState() error {
	for _, each := range p.Desired.Components {
		title, seen := each.Name.Spec().Title, p.Facts.Seen[each.Name]
		state, owner := "is not installed", ManagedBy(seen, p.Facts.Found[each.Name])
		switch {
		case owner != "":
			state = "is managed by " + owner
		case seen.Version != "":
			state = "is at " + seen.Version
		case seen.Exists():
			state = "has a first install that did not finish"
		case len(p.Facts.Found[each.Name]) > 0:
			state = "is not installed as Helm release " + each.Release.String()
		}
		if each.Target != nil && seen.Exists() && owner == "" && each.Target.Version != seen.Version {
			state += fmt.Sprintf(", and its target is %s", each.Target.Version)
		}
		p.plan.Messages.Note("The %s %s.", title, state)
		if hold := p.Past[each.Name].Hold; seen.Exists() && hold.Covers(p.Desired, each, seen.Version, p.Applied[each.Name]) {
			p.plan.Messages.Note("Run %d was rolled back, so unattended upgrades will not apply the same again.", hold.Run)
		}
		if !seen.Healthy() {
			p.plan.Messages.Warn("It is not ready: %s.", seen.Problems())
		}
		for _, drift := range seen.Drift {
			p.plan.Messages.Warn("Edited by hand: %s", drift)
		}
		if seen.Exists() && seen.Healthy() && len(seen.Drift) == 0 {
			p.plan.Messages.Note("It is ready, and as it was last applied.")
		}
	}
	p.plan.Messages = append(p.plan.Messages, DescribeFound(p.Facts.Found, p.Desired.Record[values.ClusterName])...)
	p.plan.Done = "Done: the console has the status. Nothing was changed."
	return nil
}
