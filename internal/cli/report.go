package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
)

// The most that one line shows. --json has the rest.
const (
	maxNamesShown = 8
	maxValueShown = 200
)

// fileOf returns the file that holds the text that a finding is in, or "" if that text is only stored.
type fileOf func(finding api.ClusterFinding) string

// savedText stands for a file's name where a text is only stored.
func savedText(field, set string) string {
	if set != "" {
		return "<set " + set + " " + field + ">"
	}
	return "<saved " + field + ">"
}

// groupedFindingLines writes each cause as a compiler would, and under it the clusters that have it. file may be nil.
func groupedFindingLines(findings []api.ClusterFinding, file fileOf) string {
	var lines strings.Builder
	for _, finding := range findings {
		place := savedText(cmp.Or(valueOf(finding.Field), "values"), valueOf(finding.Set))
		if file != nil {
			place = cmp.Or(file(finding), place)
		}
		fmt.Fprintf(&lines, "%s:%d:%d: %s: %s [%s]\n", printable(place), max(valueOf(finding.Line), 1),
			max(valueOf(finding.Column), 1), finding.Severity, printable(finding.Message), finding.Code)
		if finding.ClusterCount > 0 {
			names := clusterNames(finding.Clusters, finding.ClusterCount, valueOf(finding.Varies))
			fmt.Fprintf(&lines, "  in %s\n", names)
		}
	}
	return lines.String()
}

// valueChangeLines writes which effective values change where.
func valueChangeLines(changes []api.ValueChange) string {
	var lines strings.Builder
	for _, change := range changes {
		text, varies := changeText(change)
		if change.HiddenBy != nil {
			text += ", but the " + *change.HiddenBy + " layer hides that"
		}
		fmt.Fprintf(&lines, "%s %s: %s\n  in %s\n", change.Component, printable(change.Path), text,
			clusterNames(change.Clusters, change.ClusterCount, varies))
	}
	return lines.String()
}

// changeText gives only the items that a list gains and loses, since the rest would bury them.
func changeText(change api.ValueChange) (text string, varies bool) {
	var items []string
	if added := valueOf(change.Added); len(added) > 0 {
		items = append(items, "gains "+valueText(added))
	}
	if removed := valueOf(change.Removed); len(removed) > 0 {
		items = append(items, "loses "+valueText(removed))
	}
	if items != nil {
		return strings.Join(items, ", "), valueOf(change.ItemsVary)
	}
	return valueText(change.Before) + " -> " + valueText(change.After), valueOf(change.Varies)
}

// omittedLine follows findings or value changes, of which a reply holds only so many.
func omittedLine(omitted *int) string {
	if valueOf(omitted) == 0 {
		return ""
	}
	return fmt.Sprintf("And %d more, counted once for each cluster.\n", *omitted)
}

func valueText(value any) string {
	if value == nil {
		return "unset"
	}
	text := []rune(jsonText(value))
	if len(text) > maxValueShown {
		text = append(text[:maxValueShown], '…')
	}
	return printable(string(text))
}

func jsonText(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It came as JSON.
	return strings.TrimSpace(text.String())
}

func clusterNames(names []string, count int, varies bool) string {
	text := plaintext.Count(count, "cluster") + ": " + printable(plaintext.Some(names, maxNamesShown, count))
	if varies {
		text += " (as in the first; the others differ)"
	}
	return text
}

// printable keeps a key of someone's YAML from steering the terminal, or from starting a line of its own.
func printable(text string) string {
	return strings.Map(func(char rune) rune {
		if steers(char) {
			return unicode.ReplacementChar
		}
		return char
	}, text)
}

// oneLine is printable for a text that may have lines of its own, such as a run's message.
func oneLine(text string) string { return printable(plaintext.Collapse(text)) }

// selectorText shows a selector in a table.
func selectorText(selector string) string {
	return cmp.Or(plaintext.Collapse(selector), "(every cluster)")
}

// steers reports whether a terminal would act on a character, or show the text around it in another order.
func steers(char rune) bool { return unicode.IsControl(char) || unicode.Is(unicode.Bidi_Control, char) }

var errNothingSaved = errors.New("nothing was saved")

// reportRefusal prints the findings of a change that the console refused for them. It returns the verb's error, which
// is nil only if err is.
func (s *Session) reportRefusal(err error, file fileOf) error {
	refused, isRefusal := errors.AsType[*refusedError](err)
	var report api.ChangeReport
	if !isRefusal || json.Unmarshal(refused.data, &report) != nil || len(report.Findings) == 0 {
		return err
	}
	lines := groupedFindingLines(report.Findings, file) + omittedLine(report.OmittedFindings)
	return errors.Join(s.print(refused.data, "%s", lines), errNothingSaved)
}
