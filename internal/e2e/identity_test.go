package e2e

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

const allowMismatch = "CLOUDPILOT_ALLOW_MISMATCH=true"

// kubeconfigNaming returns the variable for a kubeconfig that gives the cluster another name.
func (s *scene) kubeconfigNaming(name string) string {
	s.tb.Helper()
	config, err := clientcmd.LoadFromFile(s.cluster.Kubeconfig)
	require.NoError(s.tb, err)
	current := config.Contexts[config.CurrentContext]
	config.Clusters[name], current.Cluster = config.Clusters[current.Cluster], name
	path := filepath.Join(s.tb.TempDir(), "kubeconfig")
	require.NoError(s.tb, clientcmd.WriteToFile(*config, path))
	return "KUBECONFIG=" + path
}

func TestRecordIsRefusedInAnotherCloud(t *testing.T) {
	t.Parallel()
	nodes := usualNodes()
	for i := range nodes {
		nodes[i].ProviderID = "azure:///subscriptions/sub-1/resourceGroups/mc/providers/vm/" + nodes[i].Name
	}
	s := newScene(t, setup{nodes: nodes})
	const mismatch = "The record has cloud aws, but it is azure according to the nodes."

	s.unchangedBy(func() {
		s.run(installNA).fails(mismatch, allowMismatch)
		s.run(installNA, "CLOUDPILOT_INSTALLER=shell").fails(mismatch)
		s.run(getStatus).fails(mismatch)
		s.paste(connectCommand(s, "aws", "demo")).fails("in the cloud azure")
	})
	require.Nil(t, s.record().KubeSystemUID)
	require.Nil(t, s.record().ObservedAt, "another cluster's state is not this one's")

	s.run(installNA, allowMismatch).succeeds("warning: " + mismatch)
	s.run(upgrade).fails(mismatch)
	s.run(uninstall).succeeds("warning: " + mismatch)
}

func TestRecordIsRefusedInAnotherClusterOfItsCloud(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	staging := s.kubeconfigNaming("arn:aws:eks:region-1:012345678901:cluster/staging")

	s.unchangedBy(func() {
		s.run(installNA, staging).fails("The record has cluster name demo, but it is staging according to the kubeconfig.")
		s.paste(connectCommand(s, "aws", "nickname"), staging).fails("This cluster is named staging", "needs the cloud's own name")
		s.id = apptest.Data[api.Cluster](s.console.Call(http.MethodPost, "/clusters", object{
			"clusterName": "demo", "cloudProvider": "gcp", "region": "region-1", "projectID": "a", "accountID": "0b0e7f9c-51d3-4a3e-9d0a-3f6f3f1c2a11",
		})).ClusterID
		s.run(installNA).fails("according to the kube-system UID")
	})
	for _, record := range apptest.Data[api.ClusterPage](s.console.Call(http.MethodGet, "/clusters", nil)).Items {
		require.Nil(t, record.KubeSystemUID)
		require.Equal(t, "demo", record.ClusterName)
	}

	s.paste(connectCommand(s, "gcp", "zonal"), s.kubeconfigNaming("connectgateway_fleet-1_global_zonal")).
		succeeds("fleet-1 was guessed from the Connect Gateway context", "guessed to be the region, region-1")
}

func TestAnotherKarpenterIsFoundWithoutALease(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.paste("kubectl create deployment autoscaler --namespace kube-system --image public.ecr.aws/karpenter/controller:1.8.0").succeeds()

	s.unchangedBy(func() { s.run(installNA).fails("Another Karpenter is running: Deployment kube-system/autoscaler") })

	s.paste("kubectl scale deployment autoscaler --namespace kube-system --replicas 0").succeeds()
	s.run(installNA, planOnly).succeeds()
}
