package connect

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

var (
	eksClusterARN   = regexp.MustCompile(`^arn:[\w-]+:eks:([^:]+):(\d+):cluster/`)
	eksctlCluster   = regexp.MustCompile(`\.([a-z]{2}[a-z-]+\d)\.eksctl\.io$`)
	azureProviderID = regexp.MustCompile(`(?i)^azure:///subscriptions/([^/]+)/`)
	gceProviderID   = regexp.MustCompile(`^gce://([^/]+)/`)
	gkeCluster      = regexp.MustCompile(`^gke_([^_]+)_(([a-z]+-[a-z]+\d+)[^_]*)_`)
)

// identifier works out which cluster is connecting. What the user exported wins, then what the cluster and its
// kubeconfig show, then what a cloud's CLI answered.
type identifier struct {
	request protocol.ConnectRequest
	// questions lists what a CLI could answer that nothing else did.
	questions []protocol.Question
}

func (i *identifier) record(provider values.Provider, name string) cluster.Record {
	found := cluster.Record{
		Provider: provider, Name: name, Region: i.given("CLOUDPILOT_REGION"), AccountID: i.given("CLOUDPILOT_ACCOUNT_ID"),
		ProjectID: i.given("CLOUDPILOT_PROJECT_ID"), Location: i.given("CLOUDPILOT_LOCATION"),
	}
	// A Universal record's region is any label, so the nodes' region must not keep one from being recognised.
	if provider != values.Universal {
		found.Region = cmp.Or(found.Region, cluster.RegionOf(i.request.Nodes))
	}
	kubeconfig := strings.TrimSpace(i.request.KubeconfigCluster)
	switch provider {
	case values.AWS:
		found.Region = i.orAsk(protocol.AWSRegion, found.Region, group(eksClusterARN, kubeconfig, 1), group(eksctlCluster, kubeconfig, 1),
			i.given("AWS_REGION"), i.given("AWS_DEFAULT_REGION"))
		found.AccountID = i.orAsk(protocol.AWSAccount, found.AccountID, group(eksClusterARN, kubeconfig, 2))
	case values.Azure:
		found.AccountID = i.orAsk(protocol.AzureSubscription, found.AccountID, group(azureProviderID, i.request.ProviderID, 1))
	case values.GCP:
		found.Region = i.orAsk(protocol.GCPRegion, found.Region, group(gkeCluster, kubeconfig, 3))
		found.AccountID = cmp.Or(found.AccountID, i.request.KubeSystemUID)
		found.ProjectID = i.orAsk(protocol.GCPProject, found.ProjectID, group(gceProviderID, i.request.ProviderID, 1), group(gkeCluster, kubeconfig, 1))
		found.Location = cmp.Or(found.Location, group(gkeCluster, kubeconfig, 2))
	case values.Scaleway:
		found.AccountID = i.orAsk(protocol.ScalewayProject, found.AccountID, i.given("SCW_DEFAULT_PROJECT_ID"))
	case values.Universal:
	}
	return found
}

func (i *identifier) given(name string) string { return strings.TrimSpace(i.request.Variables[name]) }

// orAsk returns the first thing that is known, or else the CLI's answer.
func (i *identifier) orAsk(question protocol.Question, known ...string) string {
	if value := cmp.Or(known...); value != "" {
		return value
	}
	i.questions = append(i.questions, question)
	return strings.TrimSpace(i.request.Answers[question])
}

func group(pattern *regexp.Regexp, text string, number int) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[number]
	}
	return ""
}
