package web

import (
	"errors"
	"net/url"
	"slices"
	"unicode/utf8"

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

// mistakeIn marks the text of a selector or of labels that were refused. It is nil for any other error.
func mistakeIn(err error) *markedText {
	wrong, ok := errors.AsType[*labelsyntax.SyntaxError](err)
	if !ok {
		return nil
	}
	rest := wrong.Text[wrong.Offset:] + " " // The blank marks what is missing at the end.
	_, size := utf8.DecodeRuneInString(rest)
	return &markedText{wrong.Text[:wrong.Offset], rest[:size], rest[size:]}
}
