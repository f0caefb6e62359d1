package run

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// facts are what an installer saw in a cluster. Namespaced objects are those of values.Namespace.
type facts struct {
	kubeSystemUID string
	// namespacePhase is empty if the namespace does not exist.
	namespacePhase string
	nodes          []placement.Node
	// providerID is that of one node.
	providerID     string
	storageClasses []storageClass
	leases         []lease
	nodeClaims     []string
	// objects holds the rest by Kind/name, each with a detail: a StatefulSet's storage class, or a DaemonSet's host paths.
	objects   map[string]string
	histories map[string]history
}

type storageClass struct {
	name, bindingMode, created string
	isDefault                  bool
}

type lease struct {
	namespace, holder string
	// expires is zero if the lease does not say.
	expires time.Time
}

// factColumns is more than any line has.
const factColumns = 8

// parseFacts reads lines of tab-separated fields, the first of which is a kind. A kind that it does not know is
// kept by name, and a missing field is empty.
func parseFacts(text string) (facts, error) {
	seen := facts{objects: map[string]string{}, histories: map[string]history{}}
	for line := range strings.Lines(text) {
		var field [factColumns]string
		copy(field[:], strings.SplitN(strings.TrimRight(line, "\r\n"), "\t", factColumns))
		if err := seen.add(field); err != nil {
			return facts{}, refusal.Malformed.Errorf("The installer's report of a %.40q could not be read: %v.", field[0], err)
		}
	}
	if uuid.Validate(seen.kubeSystemUID) != nil {
		return facts{}, refusal.Malformed.Errorf("The installer's report has no UID for the kube-system namespace.")
	}
	return seen, nil
}

func (f *facts) add(field [factColumns]string) error {
	switch kind, name := field[0], field[1]; kind {
	case "Namespace-named":
		if name == values.Namespace {
			f.namespacePhase = field[3]
		} else {
			f.kubeSystemUID = field[2]
		}
	case "Node":
		node := placement.Node{Name: name, Unschedulable: field[4] == "true"}
		err := cmp.Or(json.Unmarshal([]byte(cmp.Or(field[2], "null")), &node.Labels), json.Unmarshal([]byte(cmp.Or(field[3], "null")), &node.Taints))
		f.nodes, f.providerID = append(f.nodes, node), cmp.Or(f.providerID, field[5])
		return err
	case "StorageClass":
		f.storageClasses = append(f.storageClasses, storageClass{name: name, bindingMode: field[2], created: field[3], isDefault: field[4] == "true" || field[5] == "true"})
	case "Lease":
		held := lease{namespace: name, holder: field[2]}
		if renewed, err := time.Parse(time.RFC3339, field[3]); err == nil {
			seconds, _ := strconv.Atoi(field[4])
			held.expires = renewed.Add(time.Duration(seconds) * time.Second)
		}
		f.leases = append(f.leases, held)
	case "NodeClaim":
		f.nodeClaims = append(f.nodeClaims, name)
	case "History":
		var revisions history
		err := json.Unmarshal([]byte(field[2]), &revisions)
		f.histories[name] = revisions
		return err
	default:
		f.objects[kind+"/"+name] = field[2]
	}
	return nil
}

func (f facts) has(kind, name string) bool {
	_, found := f.objects[kind+"/"+name]
	return found
}

func (f facts) history(component values.Component) history {
	return f.histories[component.Names().Release]
}
