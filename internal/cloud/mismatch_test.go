package cloud_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cloud"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestOnlyEvidenceContradictsARecord(t *testing.T) {
	t.Parallel()
	const (
		uid, otherUID = "0b0e7f9c-51d3-4a3e-9d0a-3f6f3f1c2a11", "6f1c2a11-51d3-4a3e-9d0a-3f6f3f1c0b0e"
		aws, azure    = "aws us-west-2 111", "azure westeurope SUB-1"
		gcp           = "gcp us-central1 " + uid + " shop"
	)
	// A record is "provider region account project", and a node "providerID,region".
	for name, c := range map[string]struct{ record, nodes, kubeconfig, host, want string }{
		"NothingToGoBy":       {record: aws},
		"Kind":                {record: aws, nodes: "kind://docker/kind/a,region-1 ,region-2", kubeconfig: "kind-kind", host: "127.0.0.1"},
		"ItsOwnCluster":       {record: aws, nodes: "aws:///us-west-2a/i-1,us-west-2", kubeconfig: "arn:aws:eks:us-west-2:111:cluster/prod"},
		"OtherCloud":          {record: aws, nodes: "azure:///subscriptions/a/vm,westeurope", want: "cloudProvider=azure"},
		"CloudWeDoNotServe":   {record: aws, nodes: "hcloud://1", want: "cloudProvider=hetzner"},
		"SomeNodesElsewhere":  {record: aws, nodes: "azure:///subscriptions//vm aws:///us-west-2a/i-1"},
		"RegionByLabel":       {record: aws, nodes: "aws:///a/i-1,eu-west-1", want: "region=eu-west-1"},
		"RegionByZone":        {record: aws, nodes: "aws:///us-gov-west-1a/i-1", want: "region=us-gov-west-1"},
		"LocalZone":           {record: aws, nodes: "aws:///us-west-2-lax-1a/i-1"},
		"RegionByHost":        {record: aws, host: "ab.gr7.eu-west-1.eks.amazonaws.com", want: "region=eu-west-1"},
		"AccountAndName":      {record: aws, kubeconfig: "arn:aws:eks:us-west-2:222:cluster/dev", want: "accountID=222 clusterName=dev"},
		"EksctlName":          {record: aws, kubeconfig: "dev.us-west-2.eksctl.io", want: "clusterName=dev"},
		"SubscriptionsCase":   {record: azure, nodes: "azure:///subscriptions/sub-1/vm,westeurope", host: "a.hcp.westeurope.azmk8s.io"},
		"OtherSubscription":   {record: azure, nodes: "azure:///subscriptions/sub-2/vm", want: "accountID=sub-2"},
		"ZonalGKE":            {record: gcp, nodes: "gce://shop/us-central1-a/a,us-central1", kubeconfig: "gke_shop_us-central1-a_prod"},
		"ZoneAsItsRegion":     {record: "gcp us-central1-a " + uid + " shop", nodes: "gce://shop/us-central1-a/a"},
		"OtherProject":        {record: gcp, nodes: "gce://lab/us-central1-a/a", want: "projectID=lab"},
		"ProjectByNumber":     {record: "gcp us-central1 " + uid + " 12345", nodes: "gce://lab/us-central1-a/a"},
		"OtherKubeSystem":     {record: "gcp us-central1 " + otherUID + " shop", want: "accountID=" + uid},
		"GatewayShowsNothing": {record: aws, kubeconfig: "connectgateway_fleet_global_other"},
		"UniversalIsAnywhere": {record: "universal here there", nodes: "aws:///us-west-2a/i-1,us-west-2"},
	} {
		parts := append(strings.Fields(c.record), "")
		record := values.Record{
			values.ClusterName: "prod", values.CloudProvider: parts[0], values.Region: parts[1], values.AccountID: parts[2], values.ProjectID: parts[3],
		}
		evidence := cloud.Evidence{KubeconfigCluster: c.kubeconfig, Host: c.host}
		for node := range strings.FieldsSeq(c.nodes) {
			id, region, _ := strings.Cut(node, ",")
			evidence.Nodes = append(evidence.Nodes, cloud.Node{ProviderID: id, Region: region})
		}
		var found []string
		for _, mismatch := range cloud.Mismatches(record, evidence, uid) {
			found = append(found, string(mismatch.Field)+"="+mismatch.Value)
		}
		require.Equal(t, c.want, strings.Join(found, " "), name)
	}
}
