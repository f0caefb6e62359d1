package placement

import (
	"slices"
	"strings"
)

const (
	computeTypeLabel = "eks.amazonaws.com/compute-type"
	nodePoolLabel    = "karpenter.sh/nodepool"
)

// Supplier is what makes a cluster's nodes when a pod needs one.
type Supplier string

// The suppliers.
const (
	NoSupplier Supplier = ""
	Fargate    Supplier = "Fargate"
	AutoMode   Supplier = "EKS Auto Mode"
	Autopilot  Supplier = "GKE Autopilot"
	// UnknownSupplier stands for whatever a cluster with no nodes has.
	UnknownSupplier Supplier = "something else"
)

// SupplierOf returns the platform that would make a node for the workload. Karpenter is not among them, since it
// makes none for itself.
func SupplierOf(workload Workload, nodes []Node) Supplier {
	isFargate := func(node Node) bool { return node.Labels[computeTypeLabel] == "fargate" }
	isStatic := func(node Node) bool { return !isFargate(node) && !node.IsKarpenters() }
	switch {
	// Fargate's webhook gives that scheduler to a pod which a profile covers.
	case workload.Pod.SchedulerName == "fargate-scheduler", slices.ContainsFunc(nodes, isFargate) && !slices.ContainsFunc(nodes, isStatic):
		return Fargate
	case slices.ContainsFunc(nodes, func(node Node) bool { return node.Labels[computeTypeLabel] == "auto" }):
		return AutoMode
	case slices.ContainsFunc(nodes, func(node Node) bool { return strings.HasPrefix(node.Name, "gk3-") }):
		return Autopilot
	case len(nodes) == 0:
		return UnknownSupplier
	}
	return NoSupplier
}

// IsKarpenters reports whether some Karpenter made the node.
func (n Node) IsKarpenters() bool { return n.Labels[nodePoolLabel] != "" }
