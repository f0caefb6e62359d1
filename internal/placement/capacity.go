package placement

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"
)

// Requests returns what the scheduler sets aside for a pod.
func Requests(spec corev1.PodSpec) corev1.ResourceList {
	pod := &corev1.Pod{Spec: *spec.DeepCopy()}
	// In a template, a limit does not yet stand in for a missing request.
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i, container := range containers {
			requests := corev1.ResourceList{}
			maps.Copy(requests, container.Resources.Limits)
			maps.Copy(requests, container.Resources.Requests)
			containers[i].Resources.Requests = requests
		}
	}
	return resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
}

// shortOf returns the first resource of which a node has too little for a request beside these pods, or "".
func shortOf(node Node, request corev1.ResourceList, beside []Resident) (short corev1.ResourceName) {
	if len(node.Allocatable) == 0 {
		return ""
	}
	for name, wanted := range request {
		total := wanted.DeepCopy()
		for _, pod := range beside {
			total.Add(pod.Requests[name])
		}
		if !wanted.IsZero() && total.Cmp(node.Allocatable[name]) > 0 && (short == "" || name < short) {
			short = name
		}
	}
	return short
}

// Resident is a pod that is on a node.
type Resident struct {
	Priority int32
	Requests corev1.ResourceList
}

// mostNodesExamined bounds the requests that a large, full cluster costs.
const mostNodesExamined = 100

// Room says what it takes to make room for a workload's pods as the nodes are used now.
type Room struct {
	// Preempted counts the pods that would be evicted for them, and Pending those that would find no room even so.
	Preempted, Pending int
}

// FindRoom places a workload's pods as the scheduler would, each where it evicts the fewest others. podsOn lists a
// node's pods but for the workload's own, which are being replaced. Nodes beyond mostNodesExamined are taken to have room.
func FindRoom(workload Workload, nodes []Node, podsOn func(Node) ([]Resident, error)) (room Room, err error) {
	filter := newFilter(workload)
	if len(filter.requests) == 0 {
		return Room{}, nil
	}
	eligible := slices.DeleteFunc(slices.Clone(nodes), func(node Node) bool { return filter.obstacle(node) != "" })
	rules, wanted := crowdingRules(filter, nodes), min(workload.wanted(), maxSimulatedPods)
	if workload.OnEveryNode() {
		wanted = min(len(eligible), mostNodesExamined)
	}
	state := occupancy{
		pod:    Resident{Priority: ptr.Deref(workload.Pod.Priority, 0), Requests: filter.requests},
		polite: ptr.Deref(workload.Pod.PreemptionPolicy, "") == corev1.PreemptNever,
		podsOn: podsOn, pods: map[string][]Resident{},
	}
	for number := range wanted {
		obstacle := rules.obstacle()
		candidates := slices.DeleteFunc(slices.Clone(eligible), func(node Node) bool { return obstacle(node) != "" })
		if workload.OnEveryNode() {
			candidates = eligible[number : number+1]
		}
		best, err := state.cheapest(candidates[:min(len(candidates), mostNodesExamined)])
		switch {
		case err != nil:
			return Room{}, err
		case len(candidates) > mostNodesExamined && (best == nil || best.evicted > 0):
			return room, nil
		case best == nil:
			room.Pending++
		default:
			room.Preempted += best.evicted
			state.pods[best.node.Name] = append(best.staying, state.pod)
			rules.add(best.node)
		}
	}
	return room, nil
}

// occupancy holds the pods of the nodes that have been looked at, with those that were placed since.
type occupancy struct {
	pod Resident
	// polite means that the pod preempts no other.
	polite bool
	podsOn func(Node) ([]Resident, error)
	pods   map[string][]Resident
}

// spot is a place for a pod.
type spot struct {
	node    Node
	staying []Resident
	evicted int
}

// cheapest returns nil if none of the nodes can be made to hold the pod.
func (o occupancy) cheapest(nodes []Node) (best *spot, err error) {
	for _, node := range nodes {
		if _, known := o.pods[node.Name]; !known {
			if o.pods[node.Name], err = o.podsOn(node); err != nil {
				return nil, err
			}
		}
		if found := o.spotOn(node); found != nil && (best == nil || found.evicted < best.evicted) {
			best = found
		}
		if best != nil && best.evicted == 0 {
			break
		}
	}
	return best, nil
}

// spotOn keeps every pod that still fits beside the new one, the most important first.
func (o occupancy) spotOn(node Node) *spot {
	found := &spot{node: node}
	byPriority := func(a, b Resident) int { return cmp.Compare(b.Priority, a.Priority) }
	for _, other := range slices.SortedStableFunc(slices.Values(o.pods[node.Name]), byPriority) {
		switch with := append(slices.Clip(found.staying), other); {
		case shortOf(node, o.pod.Requests, with) == "":
			found.staying = with
		case o.polite || other.Priority >= o.pod.Priority:
			return nil
		default:
			found.evicted++
		}
	}
	return found
}
