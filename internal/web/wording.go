package web

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/httpapi"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// Messages are written once, in the API's terms. This file puts them in the pages' terms: labels and buttons.
// TestNoMessageReachesAPageInTheAPIsTerms finds a new message that needs a line here.

// labels holds what the pages call each field of the API.
var labels = func() map[string]string {
	all := map[string]string{
		"naValues": "Node Autoscaler values", "waValues": "Workload Autoscaler values", "adopted": "Adoption",
		"preRunCommand": "Pre Run", "postRunCommand": "Post Run", "channel": "Channel",
		"targetRelease": "Target release", "nodeOverlays": "Overlays", "autoscalerConfig": "Cluster autoscaler",
		"enableNodeAgent": "NodeAgent", "storageClass": "Storage class", "imageSource": "Image source",
		"onDrift": "Hand edits", "manageCRDs": "CRDs", "autoUpgrade": "Allow unattended upgrades",
		"upgradeOnChange": "Tell automation to upgrade", "autoApply": "Let the agent apply changes",

		"clusterName": "Cluster name", "cloudProvider": "Cloud provider", "region": "Region", "accountID": "Account",
		"name": "Name", "role": "Role", "clusterID": "Cluster", "expiresAt": "Last day",
		"caCertificate": "CA certificate", "plainHTTP": "Plain HTTP", "price": "The provider's price",
		"upgradesFrom": "Upgrades from", "selector": "Selector", "priority": "Priority", "url": "URL",

		// A command's choices are checked as the variables that they become.
		"STORAGE_CLASS": "Storage class",
	}
	for _, field := range recordFieldsOf(cluster.Record{}) {
		all[string(field.Name)] = field.Label
	}
	for _, field := range emptyAutoscalerFields("") {
		all[field.Name] = field.Label
	}
	return all
}()

// label returns what the pages call a field, or its name if they do not show it.
func label(name any) string { return cmp.Or(labels[fmt.Sprint(name)], fmt.Sprint(name)) }

// phrases rewords what a label alone cannot.
// In a pattern, @ stands for a field's name, and in its wording for the label.
var phrases = compile([][2]string{
	{`the @ setting`, "the @ setting"},
	{`as @ asks`, "as the @ setting asks"},
	{`so @ will not move it`, "so @ will not move it"},
	{`a newer targetRelease`, "a newer Target release in Settings"},
	{`as the targetRelease`, "as the Target release in Settings"},
	{`set targetRelease and`, "choose a Target release in Settings and"},
	{`set targetRelease to`, "set Target release to"},
	{`choose a targetRelease`, "choose a Target release"},
	{`sets manageCRDs to false`, `sets CRDs to "Leave them alone" in Settings`},
	{`set manageCRDs to false`, `set CRDs to "Leave them alone" in Settings`},
	{`manageCRDs is false`, `CRDs is "Leave them alone" in Settings`},
	{`onDrift is stop`, `Hand edits is "Stop the run" in Settings`},
	{`onDrift is overwrite`, `Hand edits is "Overwrite them" in Settings`},
	{`set onDrift to overwrite`, `set Hand edits to "Overwrite them"`},
	{`GET /releases lists them; null follows the channel\.`, "Choose one from the list."},
	{`Set autoUpgrade to true in its settings`, `Tick "Allow unattended upgrades" in Settings`},
	{`Set @ in its record`, "Fill in @ in Settings"},
	{`with another labels\.\S+\. Change that with PATCH \S+\.`, "with other labels. Edit them from its Overview."},
	{`with another @\. Change that with PATCH \S+\.`, "with another @. Change that in its Settings."},
	{`DELETE /api/v1/clusters/(?:\{its ID\}|\S+)/binding undoes`, "Unbind, in that record's Settings, undoes"},
	{`changed since baseRevision\. Read (?:them|it) again`, "changed since you opened this page. Open it again"},
	{`^cursor is not one that this list returned\..*`, "This link is damaged. Open the list again."},
	{"Add it in the console, or with `[^`]+`,", "Add it with Add a cluster,"},
	{`Leave out clusterID`, "Leave Cluster empty"},
	{`needs the clusterID of the cluster that`, "needs the Cluster that"},
	{`Leave it out for a key`, "Leave it empty for a key"},
	{`set plainHTTP to true`, "tick Plain HTTP"},
	{`leave plainHTTP out`, "untick Plain HTTP"},
	{`username and password`, "Repository user and password"},
	{`with upgradesFrom`, `with "Upgrades from"`},
	{`as caCertificate`, "under CA certificate"},
	{`^charts needs at least one of the keys .*`, "Fill in at least one chart."},
})

type phrase struct {
	pattern *regexp.Regexp
	wording string
}

func compile(pairs [][2]string) (compiled []phrase) {
	for _, pair := range pairs {
		compiled = append(compiled, phrase{regexp.MustCompile(strings.Replace(pair[0], "@", `(\w+)`, 1)), pair[1]})
	}
	return compiled
}

// reword puts a finding or a run's message in the pages' terms. These quote the keys of charts, which may be spelled
// as a field is, so only whole phrases are replaced.
func reword(message string) string {
	for _, known := range phrases {
		message = known.pattern.ReplaceAllStringFunc(message, func(found string) string {
			if !strings.Contains(known.wording, "@") {
				return known.wording
			}
			name := known.pattern.FindStringSubmatch(found)[1]
			return strings.Replace(known.wording, "@", label(name), 1)
		})
	}
	return message
}

var (
	// subject matches the field that a refusal starts with, which may be a plain word such as "region".
	subject = regexp.MustCompile(`^(On \S+, )?([\w.-]+)( (?:must|is|may|cannot|needs) |: )`)
	// word matches what stands between blanks. Quoted text is one word, since it is the user's own.
	word = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)
	// listedField matches each name in a list such as "channel, storageClass".
	listedField = regexp.MustCompile(`\w+(\.\w+)*`)
)

// rewordRefusal is reword for a refusal, in which a field's name can only mean the field.
func rewordRefusal(message string) string {
	return word.ReplaceAllStringFunc(labelSubject(reword(message)), func(found string) string {
		name := strings.TrimRight(found, ".,;:")
		if name == strings.ToLower(name) {
			return found
		}
		return label(name) + found[len(name):]
	})
}

// labelSubject replaces the field that a message starts with by its label.
func labelSubject(message string) string {
	found := subject.FindStringSubmatch(message)
	if found == nil {
		return message
	}
	return found[1] + subjectLabel(found[2]) + found[3] + message[len(found[0]):]
}

func subjectLabel(name string) string {
	for _, slot := range slots {
		if name == "charts."+string(slot.Slot) {
			return slot.Title + " chart"
		}
	}
	return label(name)
}

// explain sets the reply's status and the page's message for an error.
func (v *visit) explain(err error) {
	v.status, v.Problem = httpapi.Explain(v.ctx, err)
	v.Mistake = mistakeIn(err)
	if rejected, ok := errors.AsType[*settings.RejectedError](err); ok {
		v.Problem = placed(rejected.First)
	} else if rejected, ok := errors.AsType[*changeset.RejectedError](err); ok {
		v.Problem = placed(rejected.First.Finding)
		// A cluster's own page has its name already.
		if rejected.First.Clusters.Count > 0 && v.Cluster == nil {
			v.Problem += fmt.Sprintf(" This concerns %s.", rejected.First.Clusters)
		}
	} else {
		v.Problem = rewordRefusal(v.Problem)
	}
}

// placed returns a finding's message, after the place that it is about.
func placed(finding check.Finding) string {
	if finding.Field == "" {
		return reword(finding.Message)
	}
	place := label(finding.Field)
	if finding.Set != "" {
		place = fmt.Sprintf("Value set %s, %s", finding.Set, place)
	}
	if finding.Line > 0 {
		place = fmt.Sprintf("%s, line %d", place, finding.Line)
	}
	return place + ": " + reword(finding.Message)
}
