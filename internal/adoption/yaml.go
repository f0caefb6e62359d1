package adoption

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

var (
	// A plain word starts with a letter, or is a quantity such as 1Gi. Helm takes some for booleans.
	plainWord = regexp.MustCompile(`^([A-Za-z/]([\w./:@=-]*[\w/])?|\d+(m|[KMGT]i))$`)
	boolean   = regexp.MustCompile(`^(?i:y|n|yes|no|on|off)$`)
	plainText = regexp.MustCompile(`^[!-~][ -~]*\n[ -~\n]*$`)
)

// encode writes YAML that Helm reads back exactly. The libraries leave the key << and some spaces unquoted.
func encode(tree values.Tree) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(nodeOf(tree))
	return text.String(), err
}

func nodeOf(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := value.(type) {
	case values.Tree:
		node.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, nodeOf(key), nodeOf(value[key]))
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range value {
			node.Content = append(node.Content, nodeOf(item))
		}
	case string:
		node.Tag, node.Value = "!!str", value
		if plainText.MatchString(value) {
			node.Style = yaml.LiteralStyle
		} else if !plainWord.MatchString(value) || boolean.MatchString(value) {
			node.Style = yaml.DoubleQuotedStyle
		}
	default:
		encoded, _ := json.Marshal(value) // It came from JSON.
		node.Value = string(encoded)
	}
	return node
}
