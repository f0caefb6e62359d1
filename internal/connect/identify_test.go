package connect

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestRecordIsWorkedOutFromWhatIsKnown(t *testing.T) {
	t.Parallel()
	const uid, arn = "the-uid", "arn:aws-us-gov:eks:us-gov-west-1:012345678901:cluster/demo"
	for name, c := range map[string]struct {
		provider               values.Provider
		form                   map[string]string
		nodeRegion, providerID string
		want                   cluster.Record
		asks                   []protocol.Question
	}{
		"EKSContext": {
			provider: values.AWS, form: map[string]string{"kubeconfig-cluster": arn, "AWS_REGION": "eu-west-1"},
			want: cluster.Record{Region: "us-gov-west-1", AccountID: "012345678901"},
		},
		"EksctlContext": {
			provider: values.AWS, form: map[string]string{"kubeconfig-cluster": "demo.ap-southeast-2.eksctl.io"},
			want: cluster.Record{Region: "ap-southeast-2"}, asks: []protocol.Question{"aws-account"},
		},
		"NodesBeatTheTerminal": {
			provider: values.AWS, nodeRegion: "us-east-2", form: map[string]string{"AWS_REGION": "eu-west-1", "aws-account": "42\r\n"},
			want: cluster.Record{Region: "us-east-2", AccountID: "42"}, asks: []protocol.Question{"aws-account"},
		},
		"UserBeatsEverything": {
			provider: values.AWS, nodeRegion: "us-east-2", form: map[string]string{"kubeconfig-cluster": arn, "CLOUDPILOT_REGION": "mine", "CLOUDPILOT_ACCOUNT_ID": "7"},
			want: cluster.Record{Region: "mine", AccountID: "7"},
		},
		"NothingOnAWS": {provider: values.AWS, asks: []protocol.Question{"aws-region", "aws-account"}},
		"AKSNode": {
			provider: values.Azure, nodeRegion: "westeurope", providerID: "azure:///subscriptions/sub-1/resourceGroups/mc/providers/vm",
			want: cluster.Record{Region: "westeurope", AccountID: "sub-1"},
		},
		"NothingOnAzure": {provider: values.Azure, asks: []protocol.Question{"azure-subscription"}},
		"ZonalGKEContext": {
			provider: values.GCP, form: map[string]string{"kubeconfig-cluster": "gke_my-project_europe-west10-b_demo"},
			want: cluster.Record{Region: "europe-west10", AccountID: uid, ProjectID: "my-project", Location: "europe-west10-b"},
		},
		"GKENode": {
			provider: values.GCP, nodeRegion: "us-central1", providerID: "gce://my-project/us-central1-a/node",
			want: cluster.Record{Region: "us-central1", AccountID: uid, ProjectID: "my-project"},
		},
		"NothingOnGCP": {provider: values.GCP, want: cluster.Record{AccountID: uid}, asks: []protocol.Question{"gcp-region", "gcp-project"}},
		"ScalewayProject": {
			provider: values.Scaleway, nodeRegion: "fr-par", form: map[string]string{"SCW_DEFAULT_PROJECT_ID": "project-1"},
			want: cluster.Record{Region: "fr-par", AccountID: "project-1"},
		},
		"UniversalAssumesNothing": {provider: values.Universal, nodeRegion: "us-east-2", form: map[string]string{"kubeconfig-cluster": arn}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nodes := []placement.Node{{}, {Labels: map[string]string{corev1.LabelTopologyRegion: c.nodeRegion}}}
			given := identifier{request: protocol.ConnectRequest{
				KubeSystemUID: uid, Nodes: nodes, ProviderID: c.providerID, Variables: c.form,
				KubeconfigCluster: c.form["kubeconfig-cluster"], Answers: map[protocol.Question]string{protocol.AWSAccount: c.form["aws-account"]},
			}}
			c.want.Provider, c.want.Name = c.provider, "demo"
			require.Equal(t, c.want, given.record(c.provider, "demo"))
			require.Equal(t, c.asks, given.questions)
		})
	}
}
