package check

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// UnsafeText is the text of a reference that a chart would read as a template or as YAML. Only a run finds it.
const UnsafeText Code = "unsafe-text"

const (
	// EscapedBrace is what a chart's tpl turns into one {. It has no quote or space, which toYaml would rewrite.
	EscapedBrace = "{{`{`}}"
	// tripwire fails the render of a chart that runs it as a template.
	tripwire = "{{fail(`" + tripped + "`)}}"
	tripped  = "cloudpilot-console-tripwire"
)

// syntaxInText matches what a template or YAML may take for more than text.
var syntaxInText = regexp.MustCompile("[\"'\\\\{\r\n\u0085\u2028\u2029]|:(\\s|$)|\\s#|^([*&!|>%@#`[]|[-?]\\s)")

// markFilled has what an earlier run filled into live values count as references again, since a newer chart may run
// as a template what the older one did not.
func (d *document) markFilled(places []values.Filled) {
	if len(places) == 0 {
		return
	}
	places = slices.SortedFunc(slices.Values(places), func(a, b values.Filled) int { return a.Start - b.Start })
	for path, text := range values.Strings(d.tree) {
		var pieces []values.Piece
		done := 0
		for _, place := range places {
			if slices.Equal(place.Path, path) && place.Start >= done && place.Texts(d.tree) != nil {
				filled := strings.ReplaceAll(text[place.Start:place.End], EscapedBrace, "{")
				pieces = append(pieces, values.Piece{Text: text[done:place.Start]})
				pieces = append(pieces, values.Piece{Form: "${}", Text: filled})
				done = place.End
			}
		}
		if pieces != nil {
			d.unfilled = append(d.unfilled, unfilled{path, append(pieces, values.Piece{Text: text[done:]})})
		}
	}
}

// fillReferences puts a run's texts in the place of the references, and returns where they are.
func (c *checker) fillReferences(all merged, chart Chart, release component.Release, texts map[values.Reference]string,
) (filled []values.Filled) {
	// Each text is tried in a tree that has none of the others' syntax.
	harmless := values.Clone(all.tree)
	for i, found := range all.unfilled {
		pieces := slices.Clone(found.pieces)
		for j, piece := range pieces {
			if reference, ok := piece.Reference(); ok {
				pieces[j].Text = texts[reference]
			}
		}
		all.unfilled[i].pieces = pieces
		found.path.Replace(harmless, withoutSyntax(pieces))
	}
	all.tree = values.Clone(harmless)
	for _, found := range all.unfilled {
		err := keepAsText(found.pieces, func(text string) (map[string]string, error) {
			tree := values.Clone(harmless)
			found.path.Replace(tree, text)
			return chart.Render(c.ctx, release, all.around.Around(tree), chart.AskedAPIs()...)
		})
		if err != nil {
			c.add(all.atPath(found.path).finding(Error, UnsafeText,
				"The text of this reference %s. Use another text, or have the pod read it from a Secret.", err))
			all.faulty = true
		}
		found.path.Replace(all.tree, values.Join(found.pieces))
		start := 0
		for _, piece := range found.pieces {
			if piece.Form != "" {
				filled = append(filled, values.Filled{Path: found.path, Start: start, End: start + len(piece.Text)})
			}
			start += len(piece.Text)
		}
	}
	all.unfilled = nil
	return filled
}

// withoutSyntax returns a string with a letter in the place of each bit of syntax that its references have.
func withoutSyntax(pieces []values.Piece) string {
	pieces = slices.Clone(pieces)
	for i, piece := range pieces {
		if piece.Form != "" {
			pieces[i].Text = syntaxInText.ReplaceAllString(piece.Text, "x")
		}
	}
	return values.Join(pieces)
}

// renderWith renders a chart with a text in the place of one string.
type renderWith func(text string) (files map[string]string, err error)

// keepAsText makes sure that a string arrives as it is. Where the chart runs it as a template, the braces of its
// references are escaped in place.
func keepAsText(pieces []values.Piece, render renderWith) error {
	text, harmless := values.Join(pieces), withoutSyntax(pieces)
	if text == harmless {
		return nil
	}
	fillsBrace := func(piece values.Piece) bool { return piece.Form != "" && strings.Contains(piece.Text, "{") }
	if isTemplate(text) && slices.ContainsFunc(pieces, fillsBrace) {
		if err := escapeIfRun(pieces, harmless, render); err != nil {
			return err
		}
	}
	// What fails to render or to parse anyway is reported by the checks that follow.
	expected, errExpected := render(harmless)
	actual, errActual := render(values.Join(pieces))
	for name, file := range expected {
		before, errBefore := decodeAll(file)
		if errExpected != nil || errActual != nil || errBefore != nil || !helmchart.IsManifest(name) {
			continue
		}
		if after, err := decodeAll(actual[name]); err != nil || !differOnlyInText(before, after, harmless, text) {
			return errors.New("has a quote, a line break or other YAML, which the chart does not quote in " + name)
		}
	}
	return nil
}

func escapeIfRun(pieces []values.Piece, harmless string, render renderWith) error {
	switch _, err := render(harmless + tripwire); {
	case err == nil:
		return nil
	case !strings.Contains(err.Error(), tripped):
		return errors.New("holds {{, and since the chart does not render, it is not known whether it would run that")
	}
	escaped := strings.ReplaceAll(tripwire, "{", EscapedBrace)
	if files, err := render(harmless + escaped); err != nil || outputHas(files, escaped) {
		return errors.New("holds {{, which the chart would run as a template in a way that no escape prevents")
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

// differOnlyInText reports whether two renders have the same shape, and the second has a text wherever the first has
// the harmless one. A block of YAML may lose or gain a line break at its end.
func differOnlyInText(before, after []*yaml.Node, harmless, text string) bool {
	return slices.EqualFunc(before, after, func(a, b *yaml.Node) bool {
		arrives := a.Value != harmless || b.Value == harmless ||
			strings.TrimRight(b.Value, "\n") == strings.TrimRight(text, "\n")
		return a.Kind == b.Kind && arrives && differOnlyInText(a.Content, b.Content, harmless, text)
	})
}
