package protocol

import (
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cloud"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

// ConnectVariables lists the variables that a ConnectRequest carries.
var ConnectVariables = []string{
	"CLOUD_PROVIDER", "CLUSTER_NAME", "CLOUDPILOT_REGION", "CLOUDPILOT_ACCOUNT_ID", "CLOUDPILOT_PROJECT_ID", "CLOUDPILOT_LOCATION",
	"AWS_REGION", "AWS_DEFAULT_REGION", "SCW_DEFAULT_PROJECT_ID", "CLOUDPILOT_ALLOW_MISMATCH",
}

// ExchangeVariables lists the variables that an ExchangeRequest carries.
var ExchangeVariables = []string{"ENABLE_NODE_AGENT", "STORAGE_CLASS"}

// Question is something that only a cloud's CLI knows. The runner holds the command for each, so the console
// cannot make it run any other.
type Question string

// The questions.
const (
	AWSAccount        Question = "aws-account"
	AWSRegion         Question = "aws-region"
	AzureSubscription Question = "azure-subscription"
	GCPProject        Question = "gcp-project"
	GCPRegion         Question = "gcp-region"
	ScalewayProject   Question = "scaleway-project"
)

// ConnectRequest describes the cluster to register.
type ConnectRequest struct {
	KubeSystemUID string           `json:"kubeSystemUID"`
	Nodes         []placement.Node `json:"nodes"`
	Variables     Variables        `json:"variables"`
	Cloud         cloud.Evidence   `json:"cloud,omitzero"`
	// KubeconfigCluster is the cluster's name in the kubeconfig. ProviderID, that of one node, takes the place of
	// Cloud for the shell installer.
	KubeconfigCluster string `json:"kubeconfigCluster"`
	ProviderID        string `json:"providerID"`
	// Found holds the autoscalers that run there. It is nil if they were not searched for.
	Found map[component.Name][]plan.Controller `json:"found,omitempty"`
	// Answers is nil until the console has asked its questions.
	Answers map[Question]string `json:"answers"`
}

// Connected either asks questions, or says that the cluster is registered.
type Connected struct {
	Questions []Question    `json:"questions,omitempty"`
	Messages  plan.Messages `json:"messages,omitempty"`
}

// ExchangeRequest asks for the Workload Autoscaler command of the record that is bound to a cluster.
type ExchangeRequest struct {
	KubeSystemUID string    `json:"kubeSystemUID"`
	Variables     Variables `json:"variables"`
}

// Exchanged holds that command.
type Exchanged struct {
	Command string `json:"command"`
}
