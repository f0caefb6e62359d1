package lines

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cloud"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Observed is all that the installer says of a cluster.
type Observed struct {
	Facts plan.Facts
	Nodes []placement.Node
	// providerID is that of one node.
	providerID string
	// namespace is the default one, which is the only one that the installer knows.
	namespace plan.Namespace
	phase     string
}

// factColumns is more than any line has.
const factColumns = 8

// Observed reads the facts: lines of tab-separated fields, the first of which is a kind.
func (f Form) Observed() (Observed, error) {
	seen := Observed{
		Facts:     plan.Facts{Histories: map[component.Name]plan.History{}, Overlays: map[string]string{}},
		namespace: plan.Namespace{StatefulSets: map[string][]string{}, DaemonSets: map[string][]string{}},
	}
	for line := range strings.Lines(f["facts"]) {
		var field [factColumns]string
		copy(field[:], strings.SplitN(strings.TrimRight(line, "\r\n"), "\t", factColumns))
		if err := seen.add(field); err != nil {
			return Observed{}, refusal.Malformed.Errorf("The installer's report of a %.40q could not be read: %v.", field[0], err)
		}
	}
	if seen.phase != "" {
		seen.namespace.Terminating = seen.phase == "Terminating"
		seen.Facts.Namespaces = map[string]plan.Namespace{component.DefaultNamespace: seen.namespace}
	}
	return seen, protocol.CheckUID(seen.Facts.KubeSystemUID)
}

func (o *Observed) add(field [factColumns]string) error {
	facts := &o.Facts
	switch kind, name := field[0], field[1]; kind {
	case "Namespace-named":
		if name == component.DefaultNamespace {
			o.phase = field[3]
		} else {
			facts.KubeSystemUID = field[2]
		}
	case "Node":
		node := placement.Node{Name: name, Unschedulable: field[4] == "true"}
		err := cmp.Or(
			json.Unmarshal([]byte(cmp.Or(field[2], "null")), &node.Labels), json.Unmarshal([]byte(cmp.Or(field[3], "null")), &node.Taints))
		o.Nodes, o.providerID = append(o.Nodes, node), cmp.Or(o.providerID, field[5])
		if len(facts.Cloud.Nodes) < cloud.SampledNodes {
			facts.Cloud.Nodes = append(facts.Cloud.Nodes, cloud.NodeOf(field[5], node.Labels))
		}
		return err
	case "StorageClass":
		created, _ := time.Parse(time.RFC3339, field[3]) // One with no time counts as the oldest.
		facts.StorageClasses = append(facts.StorageClasses, plan.StorageClass{
			Name: name, BindingMode: field[2], Created: created, IsDefault: field[4] == "true" || field[5] == "true",
		})
	case "Lease":
		lease := plan.Lease{Namespace: name, Holder: field[2]}
		if renewed, err := time.Parse(time.RFC3339, field[3]); err == nil {
			seconds, _ := strconv.Atoi(field[4])
			lease.Expires = renewed.Add(time.Duration(seconds) * time.Second)
		}
		facts.Leases = append(facts.Leases, lease)
	case "History":
		return o.addHistory(name, field[2])
	case "PriorityClass":
		facts.PriorityClasses = append(facts.PriorityClasses, name)
	case "CustomResourceDefinition":
		facts.CRDs = append(facts.CRDs, name)
	case "NodeClaim":
		facts.NodeClaims = append(facts.NodeClaims, name)
	case "NodeOverlay":
		facts.Overlays[name] = field[2]
	case "Secret":
		o.namespace.Secrets = append(o.namespace.Secrets, name)
	case "StatefulSet":
		o.namespace.StatefulSets[name] = strings.Fields(field[2])
	case "DaemonSet":
		o.namespace.DaemonSets[name] = strings.Fields(field[2])
	}
	return nil
}

// addHistory reads the JSON of "helm history".
func (o *Observed) addHistory(release, text string) error {
	var printed []struct {
		Revision                   int
		Status, Chart, Description string
	}
	if err := json.Unmarshal([]byte(text), &printed); err != nil {
		return err
	}
	var history plan.History
	for _, each := range printed {
		history = append(history, plan.Revision{
			Number: each.Revision, Status: each.Status, ChartVersion: chartVersion(each.Chart), RollbackTo: plan.RollbackTarget(each.Description),
		})
	}
	for _, name := range component.All {
		if name.Spec().DefaultRelease.Name == release {
			o.Facts.Histories[name] = history
		}
	}
	return nil
}

// chartVersion returns the version in Helm's name-version, both parts of which may hold hyphens, or "".
func chartVersion(chart string) string {
	for {
		_, rest, found := strings.Cut(chart, "-")
		if !found {
			return ""
		}
		// Without the dot, the 2 of "my-2-chart-1.0.0" would pass for a version.
		core, _, _ := strings.Cut(rest, "-")
		if _, err := semver.NewVersion(rest); err == nil && strings.Contains(core, ".") {
			return rest
		}
		chart = rest
	}
}
