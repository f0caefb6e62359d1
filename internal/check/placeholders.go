package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/spelling"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// PlaceholderInvalid is a ${...} in stored values that is unknown or malformed, or that has no value.
const PlaceholderInvalid Code = "placeholder-invalid"

// unfilled is a string with a part that the console does not know: a reference, or a placeholder in error.
type unfilled struct {
	path values.Path
	// pieces have a form only where they are not known.
	pieces []values.Piece
}

// fill puts the record's fields into a document's strings. What it puts in is not read again.
func (c *checker) fill(d *document) {
	for path, text := range values.Strings(d.tree) {
		if !strings.Contains(text, "${") {
			continue
		}
		pieces, known, reported := values.Split(text), true, map[string]bool{}
		for i, piece := range pieces {
			_, isReference := piece.Reference()
			switch value := c.Record[values.Field(piece.Name())]; {
			case piece.Form == "":
			case value != "":
				pieces[i] = values.Piece{Text: value}
			case isReference, c.noCluster && mayHaveValue(values.Field(piece.Name())):
				known = false
			case !reported[piece.Form]:
				known, d.faulty, reported[piece.Form] = false, true, true
				c.invalidForm(d, path, piece)
			}
		}
		path.Replace(d.tree, values.Join(pieces))
		if !known {
			d.unfilled = append(d.unfilled, unfilled{path, pieces})
		}
	}
}

func (c *checker) invalidForm(d *document, path values.Path, piece values.Piece) {
	if c.full(PlaceholderInvalid) {
		return
	}
	const literal = "For the text itself, write $${ in place of ${."
	var problem string
	switch name := piece.Name(); {
	case slices.Contains(values.Fields, values.Field(name)):
		problem = "has no value, since the cluster's record leaves that field empty. " +
			"Fill it in, or write the value itself."
	case values.Field(name).IsLabel():
		problem = c.missingLabel(d, values.Field(name))
	case strings.HasPrefix(name, "env:"):
		problem = "is not a reference. Write ${env:NAME}, where NAME has only letters, digits and _."
	case strings.HasPrefix(name, "secret:"):
		problem = "is not a reference. Write ${secret:NAME/KEY}, for a Secret in the release's namespace."
	case name == "":
		problem = "is not a placeholder, which has a name and a closing brace, and no space. " + literal
	case meantField(name) != "":
		problem = "is not a placeholder. Did you mean ${" + meantField(name) + "}? " + literal
	default:
		problem = fmt.Sprintf("is not a placeholder. Use one of the record's fields %v, "+
			"${labels.KEY}, ${env:NAME} or ${secret:NAME/KEY}. %s", values.Fields, literal)
	}
	c.add(d.atForm(path, piece.Form).finding(Error, PlaceholderInvalid, "%.80s %s", piece.Form, problem))
}

// mayHaveValue reports whether some cluster could have the field.
func mayHaveValue(field values.Field) bool {
	if key, isLabel := field.Label(); isLabel {
		return label.Set{key: ""}.Validate() == nil
	}
	return slices.Contains(values.Fields, field)
}

// missingLabel words a ${labels.KEY} that has no value. In a set, the words are the same for every cluster.
func (c *checker) missingLabel(d *document, field values.Field) string {
	if !mayHaveValue(field) {
		return "does not name a label. Write ${labels.KEY}, with a key such as team or example.com/team. " +
			"The provider and the region are ${cloudProvider} and ${region}."
	}
	const problem = "has no value, since the cluster has no such label, or an empty one. "
	if d.set != "" {
		return problem + "Give it the label, or add the key to the set's selector, which leaves such clusters out."
	}
	var others []string
	for other := range c.Record {
		if other != field && other.IsLabel() {
			others = append(others, string(other))
		}
	}
	slices.Sort(others)
	if meant := spelling.Nearest(string(field), others); meant != "" {
		return problem + "Did you mean ${" + meant + "}?"
	}
	return problem + "Give it the label, or write the value itself."
}

func meantField(name string) string {
	if field, exported := values.ExportedField(name); exported {
		return string(field)
	}
	known := make([]string, len(values.Fields))
	for i, field := range values.Fields {
		known[i] = string(field)
	}
	return spelling.Nearest(name, known)
}

// atForm returns the place of a form within the string at a path, or else that of the string.
func (d *document) atForm(path values.Path, form string) place {
	found := d.atPath(path)
	at, written := d.byPath[pathKey(path)]
	if !written {
		return found
	}
	node := d.entries[at].value
	if node.Alias != nil {
		node = node.Alias
	}
	start := d.source(node)
	found.at = d.at(start).at
	for from := start; strings.Contains(d.text[from:], form); from += len(form) {
		if from += strings.Index(d.text[from:], form); !strings.HasSuffix(d.text[:from], "$") {
			found.at = d.at(from).at
			break
		}
	}
	return found
}
