package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const releaseFieldPrefix = "helmReleases."

// NameField is the field of a record that holds the name of a component's Helm release.
func NameField(name component.Name) values.Field {
	return values.Field(releaseFieldPrefix + name + ".name")
}

// NamespaceField is the field that holds its namespace.
func NamespaceField(name component.Name) values.Field {
	return values.Field(releaseFieldPrefix + name + ".namespace")
}

// ReleaseFields returns a release as those two fields.
func ReleaseFields(name component.Name, release component.Release) values.Record {
	return values.Record{NameField(name): release.Name, NamespaceField(name): release.Namespace}
}

func isReleaseField(field values.Field) bool {
	return strings.HasPrefix(string(field), releaseFieldPrefix)
}

// OwnRelease returns as much of a component's release as the record sets.
func (r Record) OwnRelease(name component.Name) component.Release {
	if name == component.WA {
		return r.WARelease
	}
	return r.NARelease
}

// Release returns where a component lives.
func (r Record) Release(name component.Name) component.Release {
	own, usual := r.OwnRelease(name), name.Spec().DefaultRelease
	return component.Release{Name: cmp.Or(own.Name, usual.Name), Namespace: cmp.Or(own.Namespace, usual.Namespace)}
}

func (r Record) validateReleases() error {
	for _, name := range component.All {
		switch release := r.Release(name); {
		case release == name.Spec().DefaultRelease:
		case !slices.Contains(r.Provider.Components(), name):
			return refusal.Invalid.Errorf("There is no %s for %s clusters, so its release has no name.",
				name.Spec().Title, r.Provider)
		case chartutil.ValidateReleaseName(release.Name) != nil:
			return refusal.Invalid.Errorf("The name of the %s's Helm release may have up to 53 lower-case letters, "+
				"digits, dots and hyphens, and must start and end with a letter or digit.", name.Spec().Title)
		case len(validation.IsDNS1123Label(release.Namespace)) > 0:
			return refusal.Invalid.Errorf("The namespace of the %s's Helm release may have up to 63 lower-case "+
				"letters, digits and hyphens, and must start and end with a letter or digit.", name.Spec().Title)
		}
	}
	if both := r.Release(component.NA); r.Provider.HasNA() && both == r.Release(component.WA) {
		return refusal.Invalid.Errorf("The two autoscalers cannot both be Helm release %s.", both)
	}
	return nil
}

// moved lists the components whose releases have another name or namespace than in an earlier record.
func (r Record) moved(before Record) []component.Name {
	return slices.DeleteFunc(slices.Clone(component.All), func(name component.Name) bool {
		return r.Release(name) == before.Release(name)
	})
}

// SameReleases reports whether two records name the same Helm releases.
func (r Record) SameReleases(other Record) bool { return len(r.moved(other)) == 0 }

// checkMovable refuses to lose track of a release that exists. Helm can neither rename nor move one.
func (c Cluster) checkMovable(before Record) error {
	for _, name := range c.moved(before) {
		state := c.States[name]
		if _, installed := c.Installed[name]; installed || state.Seen.Exists() || state.UnfinishedRun != 0 {
			return refusal.Conflict.Errorf("The %s is installed as Helm release %s, so its name and namespace cannot "+
				"change. Uninstall it first. If it is gone already, run the status command.",
				name.Spec().Title, before.Release(name))
		}
	}
	return nil
}

// forgetRelease makes a component's state unknown, but for the installs that were found elsewhere.
func (c Cluster) forgetRelease(name component.Name) {
	was := c.States[name]
	c.forget(name)
	c.NoteFound(map[component.Name][]plan.Controller{name: was.Found}, was.SeenIn)
}

// mostFound bounds the installs that are kept for one component.
const mostFound = 10

// NoteFound keeps the installs that a search has found. That is no look at the record's own releases.
func (c Cluster) NoteFound(found map[component.Name][]plan.Controller, kubeSystemUID string) {
	for _, name := range c.Provider.Components() {
		installs, searched := found[name]
		state, known := c.States[name]
		if !searched || state.Seen.Exists() || !known && len(installs) == 0 {
			continue
		}
		state.Found, state.SeenIn = nil, kubeSystemUID
		for _, each := range installs[:min(len(installs), mostFound)] {
			for _, text := range []*string{
				&each.Namespace, &each.Name, &each.Release.Name, &each.Release.Namespace,
				&each.Chart, &each.Version, &each.ManagedBy,
			} {
				*text = fmt.Sprintf("%.*s", maxFieldLength, protocol.OneLine(*text))
			}
			state.Found = append(state.Found, each)
		}
		c.States[name] = state
	}
}

// Found returns what NoteFound has kept.
func (c Cluster) Found() map[component.Name][]plan.Controller {
	found := map[component.Name][]plan.Controller{}
	for name, state := range c.States {
		found[name] = state.Found
	}
	return found
}

// Adopt notes that a component's release holds some inputs, as if a run had applied them.
func (c Cluster) Adopt(name component.Name, run int64, seen plan.Observation, held plan.Inputs, kubeSystemUID string) {
	state := State{
		Seen: seen, SeenAt: time.Now(), SeenIn: kubeSystemUID,
		AppliedRun: run, AppliedRevision: seen.Revision, Past: c.States[name].Past,
	}
	c.States[name], c.Installed[name] = state, Installed{Version: seen.Version, At: state.SeenAt, Applied: held}
}
