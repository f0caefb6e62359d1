package manifest

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxGrowth is how many times its own size a document may reach with its aliases expanded.
const maxGrowth = 8

var errSwells = errors.New("its aliases expand too far")

// swells reports whether a document's aliases make it too large to read. A value that a chart writes without quotes can bring some in.
func swells(document string) bool {
	var root yaml.Node
	if !strings.Contains(document, "&") || !strings.Contains(document, "*") {
		return false
	}
	if yaml.Unmarshal([]byte(document), &root) != nil {
		return false // The reader words the fault.
	}
	left := maxGrowth * len(document)
	var fits func(node *yaml.Node) bool
	fits = func(node *yaml.Node) bool {
		if left -= 8 + len(node.Value); left < 0 || node.Alias != nil && !fits(node.Alias) {
			return false
		}
		for _, child := range node.Content {
			if !fits(child) {
				return false
			}
		}
		return true
	}
	return !fits(&root)
}
