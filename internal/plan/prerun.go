package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// passedOn lists the variables of Pre Run that reach the agent's run. The others choose where a run goes and which of
// its checks it skips, and that is for whoever installs the agent to say.
var passedOn = append(slices.DeleteFunc(slices.Clone(inputs.Names), steersRun),
	component.NA.Spec().ValuesVariable, component.WA.Spec().ValuesVariable)

func steersRun(input string) bool { return strings.HasPrefix(input, "CLOUDPILOT_") }

// PreRun is what the agent can know of a Pre Run, which it never runs.
type PreRun struct {
	// Problem is a sentence that says why the agent cannot apply it, or "". It quotes nothing of the text.
	Problem  string
	exported map[string]string
}

// ReadPreRun works out what Pre Run exports for the cluster with this record.
func ReadPreRun(text string, record values.Record) PreRun {
	script, err := shell.Parse(shell.Normalize(text))
	if err != nil {
		return PreRun{Problem: "Pre Run cannot be read."}
	}
	exported, line := script.Exports(check.ReadPreRun(script, record))
	if line != 0 {
		return PreRun{Problem: fmt.Sprintf("Pre Run is not fully known without running it: "+
			"line %d is more than an assignment of a known value.", line)}
	}
	known := PreRun{exported: exported}
	if _, problems := inputs.Parse(known.PassedOn()); len(problems) > 0 {
		return PreRun{Problem: "In Pre Run, " + problems[0]}
	}
	return known
}

// PassedOn returns the variables that a run of the agent gets.
func (p PreRun) PassedOn() map[string]string { return p.Only(passedOn) }

// unknownEffect is the effect of a Pre Run that only running it would tell.
const unknownEffect = "unknown"

// effectOn returns a digest of what Pre Run gives one component, or "" if that is nothing.
func (p PreRun) effectOn(of Component) string {
	if p.Problem != "" {
		return unknownEffect
	}
	names := append(ReferredTo(of), of.Name.Spec().ValuesVariable)
	if of.Name.Spec().NodeAgent != "" {
		names = append(names, inputs.Names...)
	}
	given := p.Only(names)
	if len(given) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(given) // Texts cannot fail.
	return digest(encoded)
}

// Only returns those of some variables that it exports.
func (p PreRun) Only(names []string) map[string]string {
	chosen := map[string]string{}
	maps.Copy(chosen, p.exported)
	maps.DeleteFunc(chosen, func(name, _ string) bool { return !slices.Contains(names, name) })
	return chosen
}

// Unfilled names the variables that a component's stored values refer to, and that a run of the agent would not have.
// lacks names those that are not in the agent's own environment.
func (p PreRun) Unfilled(of Component, lacks []string) []string {
	return slices.DeleteFunc(ReferredTo(of), func(name string) bool {
		if text, isSet := p.exported[name]; isSet {
			return text != ""
		}
		return !slices.Contains(lacks, name)
	})
}

// ReferredTo names the variables that the components' stored values refer to.
func ReferredTo(components ...Component) (names []string) {
	for _, each := range components {
		for _, stored := range each.Stored() {
			for _, reference := range values.References(stored.Text) {
				if reference.Variable != "" {
					names = append(names, reference.Variable)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
