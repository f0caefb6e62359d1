package cli

import (
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
)

var headings = map[api.ApplyAction]string{
	api.ApplyActionAdd: "Add", api.ApplyActionChange: "Change", api.ApplyActionDelete: "Delete",
	api.ApplyActionKeep: "Only --prune would delete",
}

func subjectOf(change api.AppliedChange) string {
	if change.Cluster == nil {
		return "value set " + change.Name
	}
	of := change.Cluster
	return fmt.Sprintf("cluster %s (%s, %s, %s)", change.Name, of.CloudProvider, of.Region, of.AccountID)
}

// headingLines names each change and, so that no text goes unnoticed, the files that differ in it.
func headingLines(changes []api.AppliedChange) string {
	var lines strings.Builder
	for _, change := range changes {
		var files []string
		for _, diff := range change.Diffs {
			name := path.Base(diff.Name)
			if diff.Action == api.ApplyActionDelete {
				name += " removed"
			}
			files = append(files, name)
		}
		line := headings[change.Action] + " " + subjectOf(change)
		if change.Action == api.ApplyActionChange {
			line += ": " + strings.Join(files, ", ")
		}
		fmt.Fprintln(&lines, line)
	}
	return lines.String()
}

// changeLines writes each change with its unified diffs, from the console to the folder.
func changeLines(changes []api.AppliedChange, dir string) string {
	var lines strings.Builder
	for _, change := range changes {
		fmt.Fprintln(&lines, headings[change.Action], subjectOf(change))
		for _, diff := range change.Diffs {
			from, to := shownPath(dir, diff.Name)+" (in the console)", shownPath(dir, diff.Name)
			if diff.Action == api.ApplyActionAdd {
				from = "/dev/null"
			} else if diff.Action == api.ApplyActionDelete {
				to = "/dev/null"
			}
			fmt.Fprintf(&lines, "--- %s\n+++ %s\n%s", from, to, printableLines(diff.Diff))
		}
		if len(change.Diffs) > 0 {
			lines.WriteString("\n")
		}
	}
	return lines.String()
}

// summary completes the sentence "Apply would ...".
func summary(result api.Applied) string {
	counts := map[api.ApplyAction]int{}
	for _, change := range result.Changes {
		counts[change.Action]++
	}
	text := fmt.Sprintf("add %d, change %d and delete %d, which reaches %s", counts[api.ApplyActionAdd],
		counts[api.ApplyActionChange], counts[api.ApplyActionDelete], plaintext.Count(result.Affected, "cluster"))
	if kept := counts[api.ApplyActionKeep]; kept > 0 {
		text += fmt.Sprintf(". With --prune it would delete %d", kept)
	}
	return text
}

// fileFindingLines writes findings with their files' paths as the user would type them.
func fileFindingLines(result api.Applied, dir string) string {
	return groupedFindingLines(result.Findings, func(finding api.ClusterFinding) string {
		if finding.File == nil {
			return ""
		}
		return shownPath(dir, *finding.File)
	}) + omittedFrom(result)
}

func omittedFrom(result api.Applied) string {
	return omittedLine(result.OmittedFindings) + omittedLine(result.OmittedValueChanges)
}

// printableLines is printable for a diff, which keeps its line ends and tabs.
func printableLines(text string) string {
	return strings.Map(func(char rune) rune {
		if steers(char) && char != '\n' && char != '\t' {
			return unicode.ReplacementChar
		}
		return char
	}, text)
}
