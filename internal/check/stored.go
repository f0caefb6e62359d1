package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/memo"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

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
	sure = true
	unused := comp == component.NA && !c.inRun && !c.noCluster && !c.provider().HasNA()
	for _, stored := range texts {
		if unused && stored.Origin.Set() != "" {
			continue // A set is for clusters of every kind.
		}
		switch d, readable := c.readStored(StoredField(comp), stored); {
		case !readable:
			sure = false
		case d == nil:
		case unused:
			if len(d.tree) > 0 {
				c.add(d.start().finding(Warning, NoEffect, "There is no Node Autoscaler on a %s cluster, "+
					"so nothing reads these values. Remove them; the Workload Autoscaler has its own.", c.provider()))
			}
		default:
			c.scalars(d, target)
			c.secrets(d)
			c.fill(d)
			c.findAppends(d)
			c.setConflicts(read, d)
			read = append(read, d)
		}
	}
	return read, sure
}

// readStored parses a stored text. A blank one has no document.
func (c *checker) readStored(field Field, stored values.Stored) (d *document, readable bool) {
	set := stored.Origin.Set()
	if findings := StoredText(field, stored.Text); len(findings) > 0 {
		findings[0].Set = set
		c.findings = append(c.findings, findings[0])
		return nil, false
	}
	text := shell.Normalize(stored.Text)
	if strings.TrimSpace(text) == "" {
		return nil, true
	}
	d = unparsedStored(text)
	d.layer, d.field, d.set, d.priority = stored.Origin, field, set, stored.Priority
	if parsed := parsedTexts.Get(text, parseStored); parsed != nil {
		d.copyParsed(parsed)
		return d, true
	}
	// It is parsed again for its findings, which name this text's place.
	return d, c.parse(d)
}

// parsedTexts spares each cluster the parsing of its sets. A document takes up to 100 times the size of its text.
var parsedTexts = memo.New[*document](192 << 10)

func unparsedStored(text string) *document {
	return &document{
		field: NAValues, within: text, variable: shell.Variable{Value: shell.Literal(text)},
		text: text, byPath: map[string]int{}, limits: saveLimits,
	}
}

// parseStored returns nil for a text that does not parse, or that an alias may have made far larger than it looks.
func parseStored(text string) *document {
	c, d := &checker{counts: map[Code]int{}}, unparsedStored(text)
	if !c.parse(d) || len(d.entries) > len(text) || d.bytes+d.pathBytes > 16*len(text) {
		return nil
	}
	return d
}

// copyParsed takes what parse would give. The tree is copied, since each cluster fills its own.
func (d *document) copyParsed(parsed *document) {
	d.tree, d.byPath, d.entries = values.Clone(parsed.tree), parsed.byPath, slices.Clone(parsed.entries)
	for i := range d.entries {
		d.entries[i].in = d
	}
}
