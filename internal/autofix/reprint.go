package autofix

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// printer edits a document's lines, from the last to the first, so that the nodes' line numbers stay true.
type printer struct{ lines []string }

// reprint returns the text of old with only those entries written anew that differ in next.
func reprint(text string, old, next *yaml.Node) string {
	p := printer{lines: strings.Split(text, "\n")}
	switch {
	case same(old, next):
	case isBlock(old, yaml.MappingNode):
		p.mapping(old, next, len(p.lines))
	case old.Line == 0:
		end := len(p.lines)
		if strings.TrimSpace(p.lines[end-1]) == "" {
			end--
		}
		p.replace(end, end, "", next)
	default:
		indent := indentOf(p.lines[old.Line-1])
		next.Style, next.HeadComment, next.FootComment = 0, "", ""
		p.replace(old.Line-1, p.endOf(old.Line, len(p.lines), indent), indent, next)
	}
	return strings.Join(p.lines, "\n")
}

func isBlock(node *yaml.Node, kind yaml.Kind) bool {
	return node.Kind == kind && node.Style&yaml.FlowStyle == 0 && len(node.Content) > 0
}

func same(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Tag == b.Tag && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, same)
}

// mapping edits a map in block style whose lines stop at end.
func (p *printer) mapping(old, next *yaml.Node, end int) {
	last := len(old.Content) - 2
	indent := indentOf(p.lines[old.Content[0].Line-1])
	added := &yaml.Node{Kind: yaml.MappingNode, Content: next.Content[len(old.Content):]}
	for i := last; i >= 0; i -= 2 {
		key := old.Content[i]
		end = p.endOf(key.Line, end, indent)
		if i == last {
			p.replace(end, end, indent, added)
		}
		p.entry(key, old.Content[i+1], next.Content[i+1], end)
		end = key.Line - 1
	}
}

func (p *printer) entry(key, old, next *yaml.Node, end int) {
	switch {
	case same(old, next):
	case isBlock(old, yaml.MappingNode) && next.Kind == yaml.MappingNode:
		p.mapping(old, next, end)
	case isBlock(old, yaml.SequenceNode) && next.Kind == yaml.SequenceNode && slices.EqualFunc(old.Content, next.Content[:len(old.Content)], same):
		dash := key.Line + slices.IndexFunc(p.lines[key.Line:end], isContent)
		p.replace(end, end, indentOf(p.lines[dash]), &yaml.Node{Kind: yaml.SequenceNode, Content: next.Content[len(old.Content):]})
	default:
		bare := *key
		bare.HeadComment, bare.FootComment, next.FootComment = "", "", ""
		// Flow style stays only where it was chosen for some entries on one line.
		if next.Kind == old.Kind && len(next.Content) > 0 && (len(old.Content) == 0 || end > key.Line) {
			next.Style, bare.LineComment, next.LineComment = 0, bare.LineComment+next.LineComment, ""
		}
		p.replace(key.Line-1, end, indentOf(p.lines[key.Line-1]), &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{&bare, next}})
	}
}

// endOf leaves out the blank lines that end an entry, and the comments that are not indented under it.
func (p *printer) endOf(first, end int, indent string) int {
	for ; end > first; end-- {
		line := p.lines[end-1]
		if strings.TrimSpace(line) != "" && line != "..." && (isContent(line) || len(indentOf(line)) > len(indent)) {
			break
		}
	}
	return end
}

// replace puts a map's or a list's entries in the place of some lines.
func (p *printer) replace(start, end int, indent string, node *yaml.Node) {
	if len(node.Content) == 0 {
		return
	}
	var printed strings.Builder
	encoder := yaml.NewEncoder(&printed)
	encoder.SetIndent(len(indentStep))
	encoder.CompactSeqIndent()
	_ = encoder.Encode(node) // The result is read back.
	lines := strings.Split(strings.TrimSuffix(printed.String(), "\n"), "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = indent + line
		}
	}
	p.lines = slices.Replace(p.lines, start, end, lines...)
}

// comment is one line of a comment, with the key that it stands by.
type comment struct {
	text string
	path values.Path
}

func commentsOf(node *yaml.Node, path values.Path) (comments []comment) {
	for line := range strings.Lines(node.HeadComment + "\n" + node.LineComment + "\n" + node.FootComment) {
		if line = strings.TrimSpace(line); line != "" {
			comments = append(comments, comment{line, path})
		}
	}
	for i, child := range node.Content {
		at := path
		if node.Kind == yaml.MappingNode {
			at = path.Child(node.Content[i-i%2].Value)
		}
		comments = append(comments, commentsOf(child, at)...)
	}
	return comments
}

// withComments puts each comment that a text has lost above its key, or else at the top.
func withComments(text string, comments []comment) string {
	lines := strings.Split(text, "\n")
	for _, lost := range comments {
		if slices.ContainsFunc(lines, func(line string) bool { return strings.HasSuffix(strings.TrimSpace(line), lost.text) }) {
			continue
		}
		trail := find(lines, lost.path)
		nearest := trail[len(trail)-1]
		if len(trail) == 1 {
			nearest.start = max(0, slices.IndexFunc(lines, isContent))
		}
		lines = slices.Insert(lines, nearest.start, nearest.indent+lost.text)
	}
	return strings.Join(lines, "\n")
}
