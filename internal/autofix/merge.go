package autofix

import (
	"errors"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Each reason is in words that follow the name of what holds the values.
var (
	errNotValues  = errors.New("is not one valid YAML mapping")
	errPlainLists = errors.New("has a list whose order may matter")
	errSideEffect = errors.New("cannot be edited without changing another value, such as one that shares a YAML anchor")
)

// MergeYAML returns the values of base with those of over added, and keeps the comments of both and the layout of base.
// Maps merge by key. A list keeps its entries and gains those that it lacks. Otherwise over wins.
func MergeYAML(base, over string) (string, error) {
	old, errOld := parse(base)
	added, errAdded := parse(over)
	if errOld != nil || errAdded != nil {
		return "", errNotValues
	}
	wanted, err := mergeTrees(old.tree, added.tree)
	if err != nil {
		return "", err
	}
	comments := slices.Concat(commentsOf(old.node, nil), commentsOf(added.node, nil))
	next, _ := parse(base) // A second set of nodes, for the merge to change.
	mergeNodes(next.root, added.root)
	merged := withComments(reprint(base, old.root, next.root), comments)
	if result, err := parse(merged); err != nil || !reflect.DeepEqual(result.tree, wanted) {
		return "", errSideEffect
	}
	return merged, nil
}

// document is one text of values. An empty text has a root with no entries.
type document struct {
	node, root *yaml.Node
	// tree is what Helm reads.
	tree values.Tree
}

func parse(text string) (document, error) {
	parsed := document{node: &yaml.Node{}, root: &yaml.Node{Kind: yaml.MappingNode}}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(parsed.node); err != nil && !errors.Is(err, io.EOF) {
		return document{}, errNotValues
	}
	if content := parsed.node.Content; len(content) > 0 && content[0].Tag != "!!null" {
		parsed.root = content[0]
	}
	allowance := 4 * shell.MaxValueBytes
	// Decoding refuses a duplicate key. The parser counts the odd characters as line breaks, and the edits would not.
	if !fits(parsed.root, &allowance) || parsed.root.Decode(new(values.Tree)) != nil || strings.ContainsAny(text, "\r\u0085\u2028\u2029") {
		return document{}, errNotValues
	}
	var second yaml.Node
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		return document{}, errNotValues
	}
	var err error
	if parsed.tree, err = loader.LoadValues(strings.NewReader(text)); err != nil {
		return document{}, errNotValues
	}
	return parsed, nil
}

// fits reports whether a node, with its aliases expanded, is within an allowance of bytes.
func fits(node *yaml.Node, allowance *int) bool {
	if *allowance -= 4 + len(node.Value); *allowance < 0 {
		return false
	}
	if node.Alias != nil {
		return fits(node.Alias, allowance)
	}
	return !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !fits(child, allowance) })
}

// mergeTrees says what a merge must read as.
func mergeTrees(base, over values.Tree) (values.Tree, error) {
	merged := values.Tree{}
	maps.Copy(merged, base)
	for key, value := range over {
		var err error
		switch value := value.(type) {
		case values.Tree:
			below, _ := base[key].(values.Tree)
			merged[key], err = mergeTrees(below, value)
		case []any:
			below, _ := base[key].([]any)
			merged[key], err = joinLists(below, value)
		default:
			merged[key] = value
		}
		if err != nil {
			return nil, err
		}
	}
	return merged, nil
}

func joinLists(base, over []any) ([]any, error) {
	joined, sharesPlain := append([]any{}, base...), false
	for _, entry := range over {
		if at := indexOfEntry(base, entry); at < 0 {
			joined = append(joined, entry)
		} else {
			_, isMap := entry.(values.Tree)
			joined[at], sharesPlain = entry, sharesPlain || !isMap
		}
	}
	// Of [sh, -c, a] and [sh, -c, b], a joined list would be neither.
	if sharesPlain && len(joined) > max(len(base), len(over)) {
		return nil, errPlainLists
	}
	return joined, nil
}

// indexOfEntry finds an entry that is equal to another, or has its name, as in a list of variables or volumes.
func indexOfEntry(list []any, entry any) int {
	nameOf := func(entry any) string {
		fields, _ := entry.(values.Tree)
		name, _ := fields["name"].(string)
		return name
	}
	if at := slices.IndexFunc(list, func(own any) bool { return reflect.DeepEqual(own, entry) }); at >= 0 || nameOf(entry) == "" {
		return at
	}
	return slices.IndexFunc(list, func(own any) bool { return nameOf(own) == nameOf(entry) })
}

// mergeNodes changes base in place, and reports whether it had to. An alias whose anchor has been given the same
// values stays an alias.
func mergeNodes(base, over *yaml.Node) (changed bool) {
	if base.Alias != nil {
		own := copyOf(base.Alias)
		if changed = mergeNodes(own, over); changed {
			*base = *own
		}
		return changed
	}
	if over.Alias != nil {
		over = copyOf(over.Alias)
	}
	switch {
	case base.Kind == yaml.MappingNode && over.Kind == yaml.MappingNode:
		return mergeMappings(base, over)
	case base.Kind == yaml.SequenceNode && over.Kind == yaml.SequenceNode:
		return mergeSequences(base, over)
	case reflect.DeepEqual(decoded(base), decoded(over)):
		return false
	}
	replacement := *over
	if replacement.Anchor = base.Anchor; replacement.LineComment == "" && over.Kind == yaml.ScalarNode {
		replacement.LineComment = base.LineComment
	}
	*base = replacement
	return true
}

func mergeMappings(base, over *yaml.Node) (changed bool) {
	pending := map[string]*yaml.Node{}
	for pair := range slices.Chunk(over.Content, 2) {
		pending[pair[0].Value] = pair[1]
	}
	// In the order of base, where each anchor comes before its aliases.
	for pair := range slices.Chunk(base.Content, 2) {
		if value, shared := pending[pair[0].Value]; shared {
			changed = mergeNodes(pair[1], value) || changed
			delete(pending, pair[0].Value)
		}
	}
	for pair := range slices.Chunk(over.Content, 2) {
		if pending[pair[0].Value] != nil {
			base.Content, changed = append(base.Content, pair...), true
		}
	}
	return changed
}

func mergeSequences(base, over *yaml.Node) (changed bool) {
	own, _ := decoded(base).([]any)
	for _, node := range over.Content {
		entry := decoded(node)
		if at := indexOfEntry(own, entry); at < 0 {
			base.Content, changed = append(base.Content, node), true
		} else if !reflect.DeepEqual(own[at], entry) {
			base.Content[at], changed = node, true
		}
	}
	return changed
}

func decoded(node *yaml.Node) (value any) {
	_ = node.Decode(&value) // Its document has been decoded whole.
	return value
}

// copyOf returns what a node holds, without its anchors.
func copyOf(node *yaml.Node) *yaml.Node {
	copied := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value, Alias: node.Alias}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, copyOf(child))
	}
	return copied
}
