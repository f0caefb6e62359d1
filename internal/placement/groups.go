package placement

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// poolLabels are those that clouds and autoscalers name a node's pool with.
var poolLabels = []string{
	nodePoolLabel, "eks.amazonaws.com/nodegroup", "kubernetes.azure.com/agentpool", "cloud.google.com/gke-nodepool", "k8s.scaleway.com/pool-name",
}

// Group is some nodes that people think of as one pool.
type Group struct {
	Name   string
	Taints []string
	Nodes  []Node
}

// Groups sorts nodes by their pool and their taints, largest group first.
func Groups(nodes []Node) []Group {
	shared := SharedLabels(nodes)
	groups := map[string]Group{}
	for _, node := range nodes {
		group := Group{Name: poolOf(node, shared)}
		for _, taint := range node.Taints {
			group.Taints = append(group.Taints, taint.ToString())
		}
		slices.Sort(group.Taints)
		key := group.Name + " " + strings.Join(group.Taints, " ")
		group.Nodes = groups[key].Nodes
		group.Nodes = append(group.Nodes, node)
		groups[key] = group
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b Group) int {
		return cmp.Or(len(b.Nodes)-len(a.Nodes), cmp.Compare(a.Name, b.Name), slices.Compare(a.Taints, b.Taints))
	})
}

// poolOf falls back on the labels that the cluster's owner added.
func poolOf(node Node, shared map[string]int) string {
	for _, key := range poolLabels {
		if pool, ok := node.Labels[key]; ok {
			return pool
		}
	}
	var own []string
	for key, value := range node.Labels {
		if label := key + "=" + value; shared[label] > 0 && (!IsBuiltIn(key) || strings.HasPrefix(key, "node-role.")) {
			own = append(own, label)
		}
	}
	slices.Sort(own)
	return cmp.Or(strings.Join(own, ", "), "no pool label")
}

// IsBuiltIn reports whether a label is one of Kubernetes' own.
func IsBuiltIn(key string) bool {
	return strings.Contains(key, "kubernetes.io/") || strings.Contains(key, "k8s.io/")
}

// SharedLabels counts the nodes that have each key=value. It leaves out keys that only tell one node from another.
func SharedLabels(nodes []Node) map[string]int {
	const mostValues = 24
	byKey := map[string]map[string]int{}
	for _, node := range nodes {
		for key, value := range node.Labels {
			if byKey[key] == nil {
				byKey[key] = map[string]int{}
			}
			byKey[key][key+"="+value]++
		}
	}
	shared := map[string]int{}
	for key, counts := range byKey {
		if slices.Contains(poolLabels, key) || len(counts) <= mostValues && !strings.HasSuffix(key, "/hostname") {
			maps.Copy(shared, counts)
		}
	}
	return shared
}

// Within says how many of a group's nodes would take a pod of the workload, and what keeps it off the first that would not.
func (g Group) Within(workload Workload) (eligible int, obstacle string) {
	filter := newFilter(workload)
	for _, node := range g.Nodes {
		if found := filter.obstacle(node); found == "" {
			eligible++
		} else {
			obstacle = cmp.Or(obstacle, found)
		}
	}
	return eligible, obstacle
}
