package connect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cloud"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// gatewayContext names a fleet's project, which is usually the cluster's own too.
var gatewayContext = regexp.MustCompile(`^connectgateway_([^_]+)_`)

// overrides are the variables with which the user gives each field.
var overrides = map[values.Field]string{
	values.Region: "CLOUDPILOT_REGION", values.AccountID: "CLOUDPILOT_ACCOUNT_ID",
	values.ProjectID: "CLOUDPILOT_PROJECT_ID", values.ClusterLocation: "CLOUDPILOT_LOCATION",
}

// identifier works out which cluster is connecting. What the user exported wins, then what the cluster and its
// kubeconfig show, and then a guess from the terminal or a cloud's CLI.
type identifier struct {
	request protocol.ConnectRequest
	// questions lists what a CLI could answer that nothing else did.
	questions []protocol.Question
	guesses   []cloud.Clue
}

func (i *identifier) evidence() cloud.Evidence {
	if len(i.request.Cloud.Nodes) > 0 || i.request.Cloud.Host != "" {
		return i.request.Cloud
	}
	// The shell installer tells less.
	node := cloud.Node{ProviderID: i.request.ProviderID, Region: cluster.RegionOf(i.request.Nodes)}
	return cloud.Evidence{KubeconfigCluster: i.request.KubeconfigCluster, Nodes: []cloud.Node{node}}
}

func (i *identifier) record(provider values.Provider, name string) cluster.Record {
	found := cluster.Record{
		Provider: provider, Name: name, Region: i.override(values.Region), AccountID: i.override(values.AccountID),
		ProjectID: i.override(values.ProjectID), Location: i.override(values.ClusterLocation),
	}
	// A Universal record's region is any label, so the nodes' region must not keep one from being recognised.
	if provider == values.Universal {
		return found
	}
	found.Region = cmp.Or(found.Region, cluster.RegionOf(i.request.Nodes), i.shown(values.Region))
	found.AccountID = cmp.Or(found.AccountID, i.shown(values.AccountID))
	switch provider {
	case values.AWS:
		i.guess(&found.Region, values.Region, protocol.AWSRegion, "AWS_REGION", "AWS_DEFAULT_REGION")
		i.guess(&found.AccountID, values.AccountID, protocol.AWSAccount)
	case values.Azure:
		i.guess(&found.AccountID, values.AccountID, protocol.AzureSubscription)
	case values.GCP:
		i.completeGCP(&found)
	case values.Scaleway:
		i.guess(&found.AccountID, values.AccountID, protocol.ScalewayProject, "SCW_DEFAULT_PROJECT_ID")
	case values.Universal:
	}
	return found
}

func (i *identifier) completeGCP(found *cluster.Record) {
	i.guess(&found.Region, values.Region, protocol.GCPRegion)
	found.AccountID = cmp.Or(found.AccountID, i.request.KubeSystemUID)
	found.ProjectID = cmp.Or(found.ProjectID, i.shown(values.ProjectID))
	if gateway := gatewayContext.FindStringSubmatch(i.request.KubeconfigCluster); gateway != nil && found.ProjectID == "" {
		found.ProjectID = gateway[1]
		i.guesses = append(i.guesses, cloud.Clue{Source: "the Connect Gateway context", Field: values.ProjectID, Value: gateway[1]})
	}
	i.guess(&found.ProjectID, values.ProjectID, protocol.GCPProject)
	found.Location = cmp.Or(found.Location, i.shown(values.ClusterLocation))
}

func (i *identifier) given(name string) string { return strings.TrimSpace(i.request.Variables[name]) }

func (i *identifier) override(field values.Field) string { return i.given(overrides[field]) }

// shown returns what the nodes or the kubeconfig say of a field, or "".
func (i *identifier) shown(field values.Field) string {
	clues := i.evidence().Clues()
	if at := slices.IndexFunc(clues, func(clue cloud.Clue) bool { return clue.Field == field }); at >= 0 {
		return clues[at].Value
	}
	return ""
}

// guess fills a field that is still empty from the first variable that is set, or else from a CLI's answer.
func (i *identifier) guess(target *string, field values.Field, question protocol.Question, variables ...string) {
	if *target != "" {
		return
	}
	guessed := cloud.Clue{Source: "the cloud's CLI", Field: field, Value: strings.TrimSpace(i.request.Answers[question])}
	if at := slices.IndexFunc(variables, func(name string) bool { return i.given(name) != "" }); at >= 0 {
		guessed.Source, guessed.Value = cloud.Source(variables[at]), i.given(variables[at])
	} else {
		i.questions = append(i.questions, question)
	}
	if *target = guessed.Value; guessed.Value != "" {
		i.guesses = append(i.guesses, guessed)
	}
}

// warnOfGuesses says what the connected record has that the cluster did not show.
func (i *identifier) warnOfGuesses(connected cluster.Record, messages *plan.Messages) {
	for _, guessed := range i.guesses {
		if connected.Fields()[guessed.Field] == guessed.Value {
			messages.Warn("The cluster does not show its %s, so %s was guessed from %s. If that is wrong, delete the record, "+
				"export %s, and connect again.", cloud.Nouns[guessed.Field], guessed.Value, guessed.Source, overrides[guessed.Field])
		}
	}
	if connected.Provider == values.GCP && connected.Location == "" {
		messages.Warn("The cluster does not show its location, so it was guessed to be the region, %s. A zonal cluster needs its zone: "+
			"set it in Settings, or with `cloudpilot-console clusters change %s --location ZONE`.", connected.Region, connected.Name)
	}
}
