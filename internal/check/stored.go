package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/spelling"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// PlaceholderInvalid is a ${...} in stored values that is unknown or malformed, or that has no value.
const PlaceholderInvalid Code = "placeholder-invalid"

// StoredText checks that stored values, as the user sent them, are fit to keep. No save is forced past its findings.
func StoredText(field Field, text string) []Finding {
	if len(text) > values.MaxStoredBytes {
		return []Finding{field.errorAt(shell.Position{}, TooLarge, fmt.Sprintf(
			"is %d bytes, over the limit of %d (%d KiB). Leave out the values that only repeat the chart's defaults.",
			len(text), values.MaxStoredBytes, values.MaxStoredBytes>>10))}
	}
	return characters(field, shell.Normalize(text))
}

// Unreadable returns the finding that would keep a run from reading a text of stored values, if there is one.
func Unreadable(ctx context.Context, comp component.Name, text string) (Finding, bool) {
	c, done := newChecker(ctx, "")
	defer done()
	if _, sure := c.storedValues(comp, []values.Stored{{Text: text}}, Chart{}); sure {
		return Finding{}, false
	}
	return c.findings[0], true
}

// SetText returns what can be said of a value set's text with no cluster.
func SetText(ctx context.Context, comp component.Name, stored values.Stored) []Finding {
	finding, unreadable := Unreadable(ctx, comp, stored.Text)
	if finding.Set = stored.Origin.Set(); unreadable {
		return []Finding{finding}
	}
	return nil
}

// StoredField returns the setting that holds a component's stored values.
func StoredField(comp component.Name) Field {
	if comp == component.NA {
		return NAValues
	}
	return WAValues
}

// storedValues reads a component's stored texts, lowest first. It leaves out one that cannot be read, and is then
// not sure what a run would get.
func (c *checker) storedValues(comp component.Name, texts []values.Stored, target Chart) (read []*document, sure bool) {
	field, sure := StoredField(comp), true
	for _, stored := range texts {
		if findings := StoredText(field, stored.Text); len(findings) > 0 {
			c.findings, sure = append(c.findings, findings...), false
			continue
		}
		text := shell.Normalize(stored.Text)
		d := &document{
			layer: stored.Origin, field: field, within: text, variable: shell.Variable{Value: shell.Literal(text)},
			text: text, byPath: map[string]int{}, limits: saveLimits,
		}
		switch {
		case strings.TrimSpace(text) == "":
		case !c.parse(d):
			sure = false
		case comp == component.NA && !c.inRun && !c.provider().HasNA():
			if len(d.tree) > 0 {
				c.add(d.start().finding(Warning, NoEffect, "There is no Node Autoscaler on a %s cluster, "+
					"so nothing reads these values. Remove them; the Workload Autoscaler has its own.", c.provider()))
			}
		default:
			c.scalars(d, target)
			c.secrets(d)
			c.fill(d)
			c.findAppends(d)
			read = append(read, d)
		}
	}
	return read, sure
}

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
			case isReference:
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
	case strings.HasPrefix(name, "labels."):
		problem = "has no value, since the cluster has no such label. Write the value itself."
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
			"${env:NAME} or ${secret:NAME/KEY}. %s", values.Fields, literal)
	}
	c.add(d.atForm(path, piece.Form).finding(Error, PlaceholderInvalid, "%.80s %s", piece.Form, problem))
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
