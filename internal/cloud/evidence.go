// Package cloud reads which cloud, region, account and cluster a kubeconfig and some nodes show. It does no I/O.
package cloud

import (
	"cmp"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// SampledNodes is how many nodes are enough to tell.
const SampledNodes = 20

// Evidence is what a run saw of where a cluster is.
type Evidence struct {
	// KubeconfigCluster is the cluster's name in the kubeconfig, and Host that of its API server.
	KubeconfigCluster string `json:"kubeconfigCluster,omitempty"`
	Host              string `json:"host,omitempty"`
	// Nodes are a few of the cluster's.
	Nodes []Node `json:"nodes,omitempty"`
}

// Node is what one node tells.
type Node struct {
	ProviderID  string `json:"providerID,omitempty"`
	Region      string `json:"region,omitempty"`
	ClusterName string `json:"clusterName,omitempty"`
}

// NodeOf reads a node's provider ID and labels.
func NodeOf(providerID string, labels map[string]string) Node {
	return Node{ProviderID: providerID, Region: RegionLabel(labels), ClusterName: labels["alpha.eksctl.io/cluster-name"]}
}

// RegionLabel returns the region in a node's labels, or "".
func RegionLabel(labels map[string]string) string {
	return cmp.Or(labels[corev1.LabelTopologyRegion], labels[corev1.LabelFailureDomainBetaRegion])
}

// Source says where a clue was found, as the end of a sentence.
type Source string

// The sources.
const (
	Nodes      Source = "the nodes"
	Kubeconfig Source = "the kubeconfig"
)

// Clue is what one source says of one field of a record.
type Clue struct {
	Source Source
	Field  values.Field
	Value  string
}

// form is a text that only one cloud writes. Its groups are named after the fields that they hold.
type form struct {
	provider values.Provider
	pattern  *regexp.Regexp
}

const gcpRegion = `(?P<region>[a-z]+-[a-z]+\d+)`

var (
	providerIDs = []form{
		{values.AWS, regexp.MustCompile(`^aws://(/(?P<region>[a-z]{2}(-[a-z]+)+-\d+))?`)},
		{values.Azure, regexp.MustCompile(`(?i)^azure://(/subscriptions/(?P<accountID>[^/]+)/)?`)},
		{values.GCP, regexp.MustCompile(`^gce://(?P<projectID>[^/]*)(/` + gcpRegion + `-)?`)},
		{values.Scaleway, regexp.MustCompile(`^scaleway://`)},
		{"digitalocean", regexp.MustCompile(`^digitalocean://`)},
		{"hetzner", regexp.MustCompile(`^hcloud://`)},
		{"ibm", regexp.MustCompile(`^ibm://`)},
		{"linode", regexp.MustCompile(`^linode://`)},
		{"oracle", regexp.MustCompile(`^(oci://|ocid1\.)`)},
	}
	clusterNames = []form{
		{values.AWS, regexp.MustCompile(`^arn:[\w-]+:eks:(?P<region>[^:]+):(?P<accountID>\d+):cluster/(?P<clusterName>.*)`)},
		{values.AWS, regexp.MustCompile(`^(?P<clusterName>.+)\.(?P<region>[a-z]{2}[a-z-]+\d)\.eksctl\.io$`)},
		{values.GCP, regexp.MustCompile(`^gke_(?P<projectID>[^_]+)_(?P<clusterLocation>` + gcpRegion + `[^_]*)_(?P<clusterName>.*)`)},
	}
	hosts = []form{
		{values.AWS, regexp.MustCompile(`\.(?P<region>[a-z]{2}(-[a-z]+)+-\d+)\.eks\.amazonaws\.com(\.cn)?$`)},
		{values.Azure, regexp.MustCompile(`\.(?P<region>[a-z\d]+)\.azmk8s\.io$`)},
	}
)

// read returns the clues in a text. One that no cloud wrote, such as kind's provider ID, has none.
func read(source Source, text string, forms []form) (clues []Clue) {
	for _, each := range forms {
		match := each.pattern.FindStringSubmatch(strings.TrimSpace(text))
		if match == nil {
			continue
		}
		clues = append(clues, Clue{source, values.CloudProvider, string(each.provider)})
		for i, field := range each.pattern.SubexpNames() {
			if field != "" && match[i] != "" {
				clues = append(clues, Clue{source, values.Field(field), match[i]})
			}
		}
	}
	return clues
}

// Clues returns all that the evidence tells, the nodes' first. The labels of a node in no cloud tell nothing.
func (e Evidence) Clues() (clues []Clue) {
	for _, node := range e.Nodes {
		own := read(Nodes, node.ProviderID, providerIDs)
		for _, label := range []Clue{{Nodes, values.Region, node.Region}, {Nodes, values.ClusterName, node.ClusterName}} {
			if len(own) > 0 && label.Value != "" {
				clues = append(clues, label)
			}
		}
		clues = append(clues, own...)
	}
	clues = append(clues, read(Kubeconfig, e.KubeconfigCluster, clusterNames)...)
	return append(clues, read(Kubeconfig, e.Host, hosts)...)
}
