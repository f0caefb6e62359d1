package kube

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
)

// nodesPerPage keeps the memory small: a whole Node is many times the size of what is kept of it.
const nodesPerPage = 500

// Nodes returns what the scheduler reads of each node, and the provider ID of one.
func (c *Cluster) Nodes(ctx context.Context) (nodes []placement.Node, providerID string, err error) {
	err = c.eachPageOfNodes(ctx, func(reply rest.Result) error {
		var page corev1.NodeList
		if err := reply.Into(&page); err != nil {
			return err
		}
		for _, node := range page.Items {
			nodes = append(nodes, placement.Node{Name: node.Name, Labels: node.Labels, Taints: node.Spec.Taints, Unschedulable: node.Spec.Unschedulable})
			providerID = cmp.Or(providerID, node.Spec.ProviderID)
		}
		return nil
	})
	return nodes, providerID, err
}

// eachPageOfNodes has one page read while it fetches the next. On a large cluster, listing is most of a run.
func (c *Cluster) eachPageOfNodes(ctx context.Context, read func(rest.Result) error) error {
	var reading errgroup.Group
	reading.SetLimit(1)
	options := metav1.ListOptions{Limit: nodesPerPage}
	for {
		reply := c.Client.CoreV1().RESTClient().Get().UseProtobufAsDefault().Resource("nodes").VersionedParams(&options, scheme.ParameterCodec).Do(ctx)
		// A generic list gives the next page's token without decoding the items.
		var page metav1.List
		if err := reply.Into(&page); err != nil {
			return cmp.Or(reading.Wait(), err)
		}
		reading.Go(func() error { return read(reply) })
		if options.Continue = page.Continue; page.Continue == "" {
			return reading.Wait()
		}
	}
}
