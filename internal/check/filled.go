package check

import (
	"errors"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const (
	// EscapedBrace is what a chart's tpl turns into one {. It has no quote or space, which toYaml would rewrite.
	EscapedBrace = "{{`{`}}"
	// tripwire fails the render of a chart that runs it as a template.
	tripwire = "{{fail(`" + tripped + "`)}}"
	tripped  = "cloudpilot-console-tripwire"
)

// fillReferences puts a run's texts in the place of the references, and returns where they are.
// Where the chart runs a value as a template, a text's braces are escaped, so that it arrives as it is.
func (c *checker) fillReferences(all merged, target Layered, release component.Release, texts map[values.Reference]string,
) (filled []values.Filled) {
	// Until all are known to be safe, the tree has none of the texts that could be run.
	all.tree = values.Clone(all.tree)
	strs := make([][]values.Piece, len(all.unfilled))
	var risky []int
	for i, found := range all.unfilled {
		strs[i] = slices.Clone(found.pieces)
		for j, piece := range strs[i] {
			if reference, ok := piece.Reference(); ok {
				strs[i][j].Text = texts[reference]
			}
		}
		text := values.Join(strs[i])
		if isTemplate(text) && slices.ContainsFunc(strs[i], func(p values.Piece) bool { return p.Form != "" && strings.Contains(p.Text, "{") }) {
			risky, text = append(risky, i), strings.ReplaceAll(text, "{", "x")
		}
		found.path.Replace(all.tree, text)
	}
	for _, i := range risky {
		if err := c.escapeIfRun(all, target, release, all.unfilled[i].path, strs[i]); err != nil {
			at := all.atPath(all.unfilled[i].path)
			at.unknown = false
			c.add(at.finding(Error, PlaceholderInvalid, "The text of this reference holds {{, and %s. "+
				"Use a text without it, or have the pod read it from a Secret.", err))
			all.faulty = true
		}
	}
	for i, found := range all.unfilled {
		found.path.Replace(all.tree, values.Join(strs[i]))
		start := 0
		for _, piece := range strs[i] {
			if piece.Form != "" {
				filled = append(filled, values.Filled{Path: found.path, Start: start, End: start + len(piece.Text)})
			}
			start += len(piece.Text)
		}
	}
	all.unfilled = nil
	return filled
}

// escapeIfRun asks the chart whether it runs the string at a path as a template, and if so escapes its references.
func (c *checker) escapeIfRun(all merged, target Layered, release component.Release, path values.Path, pieces []values.Piece) error {
	render := func(text string) (map[string]string, error) {
		tree := values.Clone(all.tree)
		path.Replace(tree, text)
		return target.Render(c.ctx, release, all.around.Around(tree), target.AskedAPIs()...)
	}
	harmless, _ := valueAt(path, all.tree).(string)
	switch _, err := render(harmless + tripwire); {
	case err == nil:
		return nil
	case !strings.Contains(err.Error(), tripped):
		return errors.New("the chart does not render, so it cannot be told whether it would run that as a template")
	}
	escaped := strings.ReplaceAll(tripwire, "{", EscapedBrace)
	if files, err := render(harmless + escaped); err != nil || outputHas(files, escaped) {
		return errors.New("the chart would run that as a template in a way that no escape prevents")
	}
	for i, piece := range pieces {
		switch {
		case piece.Form != "":
			pieces[i].Text = strings.ReplaceAll(piece.Text, "{", EscapedBrace)
		case strings.HasSuffix(piece.Text, "{"):
			// It would join the brace that follows it.
			pieces[i].Text = strings.TrimSuffix(piece.Text, "{") + EscapedBrace
		}
	}
	return nil
}
