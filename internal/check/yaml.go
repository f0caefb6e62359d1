package check

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// The findings that keep the customer's values from being read.
const (
	YAMLSyntax    Code = "yaml-syntax"
	YAMLAmbiguous Code = "yaml-ambiguous"
)

// customerValues reads a component's variable. If it is not sure what the installer would get, the document is empty.
func (c *checker) customerValues(comp component.Name) (written *document, sure bool) {
	name := comp.Spec().ValuesVariable
	variable, known := c.exported(name)
	empty := &document{tree: values.Tree{}}
	if !known {
		arrives := variable.Reach == shell.Exported || variable.Reach == shell.MaybeExported
		if arrives && comp == component.NA && !c.provider().HasNA() {
			c.noNodeAutoscaler(variable)
		}
		return empty, !arrives && (variable.Name != "" || c.environment.Opaque < 0)
	}
	written = c.inVariable(variable)
	if comp == component.NA && !c.provider().HasNA() {
		if strings.TrimSpace(written.text) != "" {
			c.noNodeAutoscaler(variable)
		}
		return empty, true
	}
	if !c.parse(written) {
		return empty, false
	}
	c.scalars(written, c.Targets[comp].Chart)
	c.secrets(written)
	return written, true
}

// inVariable returns the document that a variable of Pre Run holds, before it is parsed.
func (c *checker) inVariable(variable shell.Variable) *document {
	return &document{
		layer: values.Customer, field: PreRun, within: c.text, variable: variable,
		text: variable.Value.String(), byPath: map[string]int{}, limits: saveLimits,
	}
}

func (c *checker) noNodeAutoscaler(variable shell.Variable) {
	c.add(c.at(variable.Offset).finding(Warning, NoEffect,
		"There is no Node Autoscaler on a %s cluster, so nothing reads %s. Remove it; the Workload Autoscaler takes %s.", c.provider(), variable.Name, valuesVariables[1]))
}

// parse fills a document, and reports whether Helm would read all of it as it is meant.
func (c *checker) parse(d *document) bool {
	roots, err := decodeAll(d.text)
	if err != nil {
		c.add(c.unparsable(d, err, len(roots) > 0))
		return false
	}
	for _, later := range roots[min(1, len(roots)):] {
		if !isEmpty(later) {
			c.add(d.at(d.source(later)).finding(Error, YAMLAmbiguous,
				"%s has several YAML documents. Helm 3 would read only the first, and Helm 4 would merge them. Remove the `---`, and join them into one.", d.title()))
			return false
		}
	}
	d.tree = values.Tree{}
	if len(roots) == 0 || isEmpty(roots[0]) {
		return true
	}
	root := roots[0]
	if !d.index(nil, root, 0) {
		fix := "Shorten it, or read it from a file."
		if c.inRun || d.isStored() {
			fix = "Shorten it."
		}
		c.add(d.start().finding(Error, TooLarge,
			"%s is past the limit of %d keys and list items, %d levels, %d KiB of text or %d KiB of paths, with its aliases expanded. %s",
			d.title(), d.limits.entries, d.limits.nesting, d.limits.bytes>>10, d.limits.pathBytes>>10, fix))
		return false
	}
	if !d.generated && c.invisibleSpaces(d, root) || c.duplicateKeys(d, root) {
		return false
	}
	if root.Kind != yaml.MappingNode {
		forFile := `; for a file, write "$(cat file)"`
		if d.isStored() {
			forFile = ", and no shell around it"
		}
		c.add(d.at(d.source(root)).finding(Error, YAMLSyntax, "%s must be a YAML mapping, "+
			"and is a single value or a list. Write `key: value` with a space after the colon%s.", d.title(), forFile))
		return false
	}
	if d.tree, err = loader.LoadValues(strings.NewReader(d.text)); err != nil {
		c.add(c.unloadable(d, err))
	}
	return err == nil
}

func isEmpty(node *yaml.Node) bool { return node.Tag == "!!null" }

// decodeAll returns the root of each document up to the first error.
func decodeAll(text string) (roots []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return roots, err
		}
		roots = append(roots, document.Content...)
	}
}

var (
	errorPreamble  = regexp.MustCompile(`^.*yaml: (line \d+: )?`)
	quotedValue    = regexp.MustCompile("(?s)(anchor|!!\\w+) ['`].*['`]|(unsupported map key).*")
	invisibleSpace = regexp.MustCompile(`(?m)^[ -]*[\x{A0}\x{FEFF}]|:\x{A0}`)
)

func (c *checker) unparsable(d *document, err error, afterDocument bool) Finding {
	// The parser names the start of the block that it was in, or no line at all. The fault is on the first line that brings this error about.
	lines := strings.SplitAfter(d.text, "\n")
	faulty := min(len(lines)-1, sort.Search(len(lines), func(i int) bool {
		_, again := decodeAll(strings.Join(lines[:i+1], ""))
		return again != nil && again.Error() == err.Error()
	}))
	line := lines[faulty]
	indent := len(line) - len(strings.TrimLeft(line, " "))
	at := d.at(d.variable.Value.Source(len(strings.Join(lines[:faulty], "")) + indent))
	cause, fix := causeOf(err), "Check the indentation there, and put a value that has `: `, `*` or `{` in quotes."
	switch match := invisibleSpace.FindStringIndex(strings.TrimPrefix(d.text, "\uFEFF")); {
	case match != nil:
		return c.invisibleSpaceAt(d, d.variable.Value.Source(match[1]-len("\u00a0")))
	case afterDocument && strings.Contains(cause, "<document start>"):
		return at.finding(Error, YAMLAmbiguous, "The first line of %s is indented more than this one, so Helm would silently drop everything from here on. Line up the top-level keys.", d.name())
	case strings.HasPrefix(line[indent:], "\t"):
		cause, fix = "this line is indented with a tab", "Indent with spaces."
	case d.isStored() && strings.HasPrefix(line, "export "):
		fix = "Stored values are plain YAML: remove the export and its quotes."
	case d.isStored() && strings.Contains(line, "${"):
		fix = "Check the indentation there. Within [ ] or { }, put a value that has ${...} in quotes."
	}
	return at.finding(Error, YAMLSyntax, "%s is not valid YAML: %.120s. %s", d.title(), cause, fix)
}

// causeOf leaves out the text that the parser quotes: a password that starts with * is taken for an alias.
func causeOf(err error) string {
	return quotedValue.ReplaceAllString(errorPreamble.ReplaceAllString(err.Error(), ""), "$1$2")
}

// unloadable words what parses as YAML and has no form in JSON, which Helm's values must.
func (c *checker) unloadable(d *document, err error) Finding {
	for _, found := range d.entries {
		if found.key != nil && found.key.Kind != yaml.ScalarNode {
			return d.at(d.source(found.key)).finding(Error, YAMLSyntax, "%s has a map or a list in the place of a key. Put a value that starts with {{ in quotes.", d.title())
		}
	}
	return d.start().finding(Error, YAMLSyntax, "Helm cannot read %s: %.160s. Put unusual keys and values in quotes.",
		d.name(), causeOf(err))
}

func (c *checker) invisibleSpaces(d *document, root *yaml.Node) bool {
	suspects := []*yaml.Node{root}
	for _, found := range d.entries {
		if found.key != nil && strings.ContainsAny(found.key.Value, "\u00a0\uFEFF") && found.key.Style == 0 {
			c.add(c.invisibleSpaceAt(d, d.source(found.key)))
			return true
		}
		suspects = append(suspects, found.value)
	}
	for _, node := range suspects {
		if node.Style == 0 && invisibleSpace.MatchString(node.Value) {
			c.add(c.invisibleSpaceAt(d, d.source(node)))
			return true
		}
	}
	return false
}

func (c *checker) invisibleSpaceAt(d *document, offset int) Finding {
	return d.at(offset).finding(Error, YAMLAmbiguous,
		"%s has a no-break space or a byte order mark here, which Helm would take for part of a key or a value. Type plain spaces in its place.", d.title())
}

func (c *checker) duplicateKeys(d *document, root *yaml.Node) (found bool) {
	for _, parent := range append([]entry{{value: root}}, d.entries...) {
		if parent.value.Kind != yaml.MappingNode {
			continue
		}
		seen := map[string]*yaml.Node{}
		for i := 0; i < len(parent.value.Content) && !c.full(YAMLAmbiguous); i += 2 {
			key := parent.value.Content[i]
			if first, repeated := seen[key.Value]; repeated && key.Kind == yaml.ScalarNode && key.Tag != "!!merge" {
				at := d.at(d.source(key))
				at.path, found = d.leafPath(parent.path.Child(key.Value)).String(), true
				c.add(at.finding(Error, YAMLAmbiguous,
					"The duplicate key %.80s on line %d repeats the one on line %d, and Helm would silently keep only the last. Join the two.",
					key.Value, at.at.Line, d.at(d.source(first)).at.Line))
			}
			seen[key.Value] = key
		}
	}
	return found || c.full(YAMLAmbiguous)
}
