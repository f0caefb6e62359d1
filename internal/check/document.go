package check

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// limits bound one variable's YAML, with its aliases expanded.
type limits struct {
	entries, nesting, bytes int
	// pathBytes is for all paths together: a long key is repeated in the path of everything under it.
	pathBytes int
}

var (
	saveLimits = limits{entries: 8000, nesting: 32, bytes: 2 * shell.MaxValueBytes, pathBytes: 1 << 20}
	// runLimits are past what a Helm release can store, so they stop only aliases that multiply.
	runLimits = limits{entries: 200_000, nesting: 200, bytes: 8 << 20, pathBytes: 32 << 20}
)

// document is one text of values for one chart, with the place of each in the setting that wrote it.
type document struct {
	layer values.Origin
	// set names the value set that the text is from, if any, and priority is that set's.
	set      string
	priority int
	// field is that setting, and within its text. Stored values are all of it, and their variable has no name.
	field    Field
	within   string
	variable shell.Variable
	text     string
	tree     values.Tree
	// generated means that a program wrote the text from a tree, so no character in it is a slip.
	generated bool
	// entries has every key and list item, parents first. One under an alias points at what the anchor wrote.
	entries []entry
	byPath  map[string]int
	limits  limits
	// bytes and pathBytes count towards the limits.
	bytes, pathBytes int
	// lines has the offset of each line of the text, once one has been asked for.
	lines []int

	// Only stored values have these: the paths of each key+, and the strings that are not known.
	appends  []values.Path
	unfilled []unfilled
	// faulty means that a key+ or a placeholder is in error, so that no run may use the tree.
	faulty bool
}

func (d *document) isStored() bool { return d.field != "" && d.variable.Name == "" }

// name is what a message calls the text, and title the same at the start of a sentence.
func (d *document) name() string  { return cmp.Or(d.variable.Name, "this text") }
func (d *document) title() string { return cmp.Or(d.variable.Name, "This text") }

type entry struct {
	path values.Path
	// key is nil for a list item.
	key, value *yaml.Node
	// in is the document whose text has it.
	in *document
}

// place returns where the entry is written, for a finding about a path.
func (e entry) place(path values.Path) place {
	found := e.in.at(e.in.source(e.start()))
	found.path = path.String()
	return found
}

func (e entry) start() *yaml.Node {
	if e.key != nil {
		return e.key
	}
	return e.value
}

func pathKey(path values.Path) string { return strings.Join(path, "\x00") }

// entry returns that of a path which the document has.
func (d *document) entry(path values.Path) entry { return d.entries[d.byPath[pathKey(path)]] }

// index adds the entries under a node. It reports false as soon as they pass a limit.
func (d *document) index(at values.Path, node *yaml.Node, depth int) bool {
	if d.bytes += len(node.Value); depth > d.limits.nesting || d.bytes > d.limits.bytes || len(d.entries) > d.limits.entries {
		return false
	}
	switch node.Kind {
	case yaml.AliasNode:
		return d.index(at, node.Alias, depth+1)
	case yaml.SequenceNode:
		for i, item := range node.Content {
			if !d.enter(entry{at.Child(strconv.Itoa(i)), nil, item, d}, depth) {
				return false
			}
		}
	case yaml.MappingNode:
		for i := 0; i < len(node.Content); i += 2 {
			if !d.indexPair(at, node.Content[i], node.Content[i+1], depth) {
				return false
			}
		}
	default:
	}
	return true
}

func (d *document) indexPair(at values.Path, key, value *yaml.Node, depth int) bool {
	if key.Tag != "!!merge" {
		// A key may be an alias, or a whole map, as well.
		return d.index(at.Child(""), key, depth+1) && d.enter(entry{at.Child(key.Value), key, value, d}, depth)
	}
	merged := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		merged = value.Content
	}
	for _, source := range merged {
		// Merging empty maps adds no entry, and still takes time.
		if d.bytes += 16; !d.index(at, source, depth+1) {
			return false
		}
	}
	return true
}

func (d *document) enter(found entry, depth int) bool {
	key := pathKey(found.path)
	if d.pathBytes += len(key); d.pathBytes > d.limits.pathBytes {
		return false
	}
	d.byPath[key] = len(d.entries)
	d.entries = append(d.entries, found)
	return d.index(found.path, found.value, depth+1)
}

// lineOffsets counts lines as the YAML parser does.
func lineOffsets(text string) []int {
	offsets := []int{len(text) - len(strings.TrimPrefix(text, "\uFEFF"))}
	for at, char := range text {
		if strings.ContainsRune("\r\n\u0085\u2028\u2029", char) && !strings.HasPrefix(text[at:], "\r\n") {
			offsets = append(offsets, at+utf8.RuneLen(char))
		}
	}
	return offsets
}

// offset returns the byte of the YAML at a line and column, both from 1.
func (d *document) offset(line, column int) int {
	if d.lines == nil {
		d.lines = lineOffsets(d.text)
	}
	offset := d.lines[min(max(line, 1), len(d.lines))-1]
	for ; column > 1 && offset < len(d.text); column-- {
		_, size := utf8.DecodeRuneInString(d.text[offset:])
		offset += size
	}
	return offset
}

func (d *document) source(node *yaml.Node) int {
	return d.variable.Value.Source(d.offset(node.Line, node.Column))
}

// at returns the place of an offset in the setting's text.
func (d *document) at(offset int) place {
	return place{field: d.field, set: d.set, at: shell.PositionAt(d.within, offset)}
}

// start returns the place of the whole text, or nowhere if nothing was written.
func (d *document) start() place {
	if d.field == "" {
		return place{}
	}
	return d.at(d.variable.Offset)
}

// atPath returns the place of a path, or of the nearest ancestor that was written, or else of the whole text.
func (d *document) atPath(path values.Path) place {
	found := d.start()
	for length := len(path); length > 0; length-- {
		if at, ok := d.byPath[pathKey(path[:length])]; ok {
			found = d.entries[at].place(nil)
			break
		}
	}
	found.path, found.unknown = d.leafPath(path).String(), d.isUnfilled(path)
	return found
}

// leafPath cuts a path at the first list, which is a leaf.
func (d *document) leafPath(path values.Path) values.Path {
	for length := 1; length < len(path); length++ {
		if at, ok := d.byPath[pathKey(path[:length+1])]; ok && d.entries[at].key == nil {
			return path[:length]
		}
	}
	return path
}
