package web

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"

	labelsyntax "github.com/cloudpilotconsole/cloudpilot-console/internal/label"
)

// fewLabels is how many labels a row shows before it folds the rest away.
const fewLabels = 4

// selector reads the selector of a list's form.
func (v *visit) selector() (labelsyntax.Selector, error) {
	return labelsyntax.ParseSelector(v.Field("selector"))
}

// Refined is With for a list's filter or order. The list then starts again, since a cursor belongs to both.
func (v *visit) Refined(name, value string) string {
	query := url.Values{}
	for kept := range v.r.URL.Query() {
		if kept != name && kept != "cursor" && v.Field(kept) != "" {
			query.Set(kept, v.Field(kept))
		}
	}
	if value != "" {
		query.Set(name, value)
	}
	return (&url.URL{Path: v.r.URL.Path, RawQuery: query.Encode()}).String()
}

// chips are a row's labels, each a link that narrows the list to the clusters that have it.
type chips struct{ Shown, More []pageLink }

// Chips returns those of a row.
func (v *visit) Chips(of labelsyntax.Set) chips {
	current, _ := v.selector() // A page with a bad one has no rows.
	var terms []string
	for _, requirement := range current.Requirements() {
		terms = append(terms, requirement.String())
	}
	var all []pageLink
	for _, key := range of.Keys() {
		term := key + "=" + of[key]
		narrowed := current.String()
		if current.Empty() {
			narrowed = term
		} else if !slices.Contains(terms, term) {
			narrowed += "," + term
		}
		all = append(all, pageLink{term, v.Refined("selector", narrowed)})
	}
	if len(all) <= fewLabels+1 {
		return chips{Shown: all}
	}
	return chips{all[:fewLabels], all[fewLabels:]}
}

// markedText is a text that is cut at the character where it has a mistake.
type markedText struct{ Before, At, After string }

var mistakePosition = regexp.MustCompile(`" has a mistake at position (\d+): `)

// Mistake returns a field's text, marked at the position that the page's message gives. It is nil if that has none.
func (v *visit) Mistake(field string) *markedText {
	found := mistakePosition.FindAllStringSubmatch(v.Problem, -1)
	if found == nil {
		return nil
	}
	// The message starts with the text itself, so the last match is the console's. A blank marks what is missing.
	position, _ := strconv.Atoi(found[len(found)-1][1])
	text := []rune(v.lines(field) + " ")
	if position < 1 || position > len(text) {
		return nil
	}
	return &markedText{string(text[:position-1]), string(text[position-1]), string(text[position:])}
}
