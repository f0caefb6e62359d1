package placement

import (
	"fmt"
	"slices"
)

// maxLabelBytes bounds the labels of all nodes, as if each were written out, since a short list can stand for a vast one.
const maxLabelBytes = 32 << 20

// PackedNodes is a cluster's nodes as a run sends them and the console stores them. Nodes share most of their labels, so it
// has each label once. That makes a large cluster's list several times smaller, and as much faster to write and read.
type PackedNodes struct {
	Labels []label      `json:"labels"`
	Nodes  []packedNode `json:"nodes"`
}

// label is a key and its value.
type label [2]string

type packedNode struct {
	Node
	// Labels takes the place of the node's own, with indexes into the list's.
	Labels []int `json:"labels,omitempty"`
}

// Pack is undone by Unpack.
func Pack(nodes []Node) (packed PackedNodes) {
	// Each node has at least one label of its own, its host name.
	indexes := make(map[label]int, len(nodes))
	packed.Nodes = slices.Grow(packed.Nodes, len(nodes))
	for _, node := range nodes {
		each := packedNode{Node: node, Labels: make([]int, 0, len(node.Labels))}
		for key, value := range node.Labels {
			pair := label{key, value}
			index, seen := indexes[pair]
			if !seen {
				index = len(packed.Labels)
				indexes[pair], packed.Labels = index, append(packed.Labels, pair)
			}
			each.Labels = append(each.Labels, index)
		}
		packed.Nodes = append(packed.Nodes, each)
	}
	return packed
}

// Check says why a list cannot be unpacked, if it cannot.
func (p PackedNodes) Check() error {
	size := 0
	for _, node := range p.Nodes {
		for _, index := range node.Labels {
			if index < 0 || index >= len(p.Labels) {
				return fmt.Errorf("a node has label %d, of %d", index, len(p.Labels))
			}
			size += len(p.Labels[index][0]) + len(p.Labels[index][1]) + len(`"":""`)
		}
	}
	if size > maxLabelBytes {
		return fmt.Errorf("the labels come to more than %d MiB", maxLabelBytes>>20)
	}
	return nil
}

// Unpack returns the nodes of a list that has passed Check.
func (p PackedNodes) Unpack() (nodes []Node) {
	for _, each := range p.Nodes {
		each.Node.Labels = map[string]string{}
		for _, index := range each.Labels {
			each.Node.Labels[p.Labels[index][0]] = p.Labels[index][1]
		}
		nodes = append(nodes, each.Node)
	}
	return nodes
}
