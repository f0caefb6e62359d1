package httpapi

import (
	"net/http"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// optionsIn reads ?dryRun and ?force.
func optionsIn(r *http.Request) (options changeset.Options, err error) {
	if options.DryRun, err = isDryRun(r); err != nil || !r.URL.Query().Has("force") {
		return options, err
	}
	if options.Force, err = strconv.ParseBool(r.URL.Query().Get("force")); err != nil {
		return options, refusal.Malformed.Errorf("force must be true or false.")
	}
	return options, nil
}

// unlessDryRun returns the permission that a route needs, which is less for a dry run.
func unlessDryRun(r *http.Request, permission auth.Permission) auth.Permission {
	dryRun, _ := isDryRun(r) // The handler refuses a value that cannot be read.
	return changeset.Options{DryRun: dryRun}.Needs(permission)
}

func reportOf(report preview.Report) api.ChangeReport {
	return api.ChangeReport{
		Findings:     convertAll(report.Findings, clusterFindingOf),
		ValueChanges: convertAll(report.Values, valueChangeOf),

		OmittedFindings: optional(report.OmittedFindings), OmittedValueChanges: optional(report.OmittedValues),
	}
}

func clusterFindingOf(group preview.GroupedFinding) api.ClusterFinding {
	finding := findingOf(group.Finding)
	names, ids := namesOf(group.Clusters)
	return api.ClusterFinding{
		Code: finding.Code, Severity: api.ClusterFindingSeverity(finding.Severity), Message: finding.Message,
		Set: finding.Set, Field: finding.Field, Line: finding.Line, Column: finding.Column,
		Path: finding.Path, Suggestion: finding.Suggestion,
		Clusters: names, ClusterIDs: ids, ClusterCount: group.Clusters.Count, Varies: optional(group.Varies),
	}
}

func valueChangeOf(group preview.GroupedChange) api.ValueChange {
	names, ids := namesOf(group.Clusters)
	return api.ValueChange{
		Component: api.ComponentName(group.Component), Path: group.Path, Before: group.Before, After: group.After,
		HiddenBy: optional(string(group.HiddenBy)), Clusters: names, ClusterIDs: ids, ClusterCount: group.Clusters.Count,
		Added: optionalItems(group.Added), Removed: optionalItems(group.Removed),
		Varies: optional(group.Varies), ItemsVary: optional(group.ItemsVary),
	}
}

func optionalItems(items []any) *[]any {
	if len(items) == 0 {
		return nil
	}
	return &items
}

func namesOf(clusters preview.Clusters) (names, ids []string) {
	return convertAll(clusters.Named, func(named preview.ClusterName) string { return named.Name }),
		convertAll(clusters.Named, func(named preview.ClusterName) string { return named.ID.String() })
}
