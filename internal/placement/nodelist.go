package placement

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// maxLabelBytes bounds the labels of all nodes, as if each were written out, since a short list can stand for a vast one.
const maxLabelBytes = 32 << 20

// NodeList is a cluster's nodes as they are sent and stored. Nodes share most of their labels, so its JSON has each
// label once. That makes a large cluster's list several times smaller, and as much faster to write and read.
type NodeList []Node

type packedList struct {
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

// MarshalJSON writes the packed form.
func (l NodeList) MarshalJSON() ([]byte, error) {
	var packed packedList
	indexes := map[label]int{}
	for _, node := range l {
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
	return json.Marshal(packed)
}

// UnmarshalJSON reads the packed form, or the plain array that database format 3 has.
func (l *NodeList) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*[]Node)(l))
	}
	var packed packedList
	if err := json.Unmarshal(data, &packed); err != nil {
		return err
	}
	size := 0
	*l = nil
	for _, each := range packed.Nodes {
		each.Node.Labels = make(map[string]string, min(len(each.Labels), len(packed.Labels)))
		for _, index := range each.Labels {
			if index < 0 || index >= len(packed.Labels) {
				return fmt.Errorf("a node has label %d, of %d", index, len(packed.Labels))
			}
			key, value := packed.Labels[index][0], packed.Labels[index][1]
			if size += len(key) + len(value) + len(`"":""`); size > maxLabelBytes {
				return fmt.Errorf("the nodes' labels come to more than %d MiB", maxLabelBytes>>20)
			}
			each.Node.Labels[key] = value
		}
		*l = append(*l, each.Node)
	}
	return nil
}
