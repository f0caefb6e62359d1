package kube

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/retry"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
)

// nodesPerPage keeps the memory small: a whole Node is many times the size of what is kept of it.
const nodesPerPage = 500

// Nodes returns what the scheduler reads of each node. sofar, unless it is nil, is given those read after each page.
func (c *Cluster) Nodes(ctx context.Context, sofar func([]placement.Node)) (nodes []placement.Node, err error) {
	err = c.eachPageOfNodes(ctx, func(page []corev1.Node) {
		for _, node := range page {
			nodes = append(nodes, placement.Node{
				Name: node.Name, Labels: node.Labels, Taints: node.Spec.Taints, Unschedulable: node.Spec.Unschedulable,
				Allocatable: node.Status.Allocatable,
			})
		}
		if sofar != nil {
			sofar(slices.Clip(nodes))
		}
	})
	return nodes, err
}

// eachPageOfNodes asks for the next page while one is still arriving. On a large cluster, listing is most of a run.
func (c *Cluster) eachPageOfNodes(ctx context.Context, use func([]corev1.Node)) error {
	// One page is read at a time, which keeps them in order and lets them share a buffer.
	var reading errgroup.Group
	reading.SetLimit(1)
	var buffer bytes.Buffer
	for token := ""; ; {
		body, err := c.openPageOfNodes(ctx, token)
		if err != nil {
			return cmp.Or(reading.Wait(), err)
		}
		reply := bufio.NewReader(body)
		token = peekContinue(reply)

		var page corev1.NodeList
		reading.Go(func() (err error) {
			defer body.Close()
			page, err = readPageOfNodes(reply, &buffer)
			use(page.Items)
			return err
		})
		if token == "" {
			// This is the last page, or a proxy has answered in JSON. The whole page says which.
			if err := reading.Wait(); err != nil || page.Continue == "" {
				return err
			}
			token = page.Continue
		}
	}
}

// openPageOfNodes asks again after a dropped connection, which client-go does not do for a stream.
func (c *Cluster) openPageOfNodes(ctx context.Context, token string) (body io.ReadCloser, err error) {
	request := c.Client.CoreV1().RESTClient().Get().UseProtobufAsDefault().Resource("nodes").
		VersionedParams(&metav1.ListOptions{Limit: nodesPerPage, Continue: token}, scheme.ParameterCodec)
	dropped := func(err error) bool { return utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err) }
	err = retry.OnError(retry.DefaultBackoff, dropped, func() error {
		body, err = request.Stream(ctx)
		return err
	})
	return body, err
}

func readPageOfNodes(reply io.Reader, buffer *bytes.Buffer) (page corev1.NodeList, err error) {
	buffer.Reset()
	if _, err := buffer.ReadFrom(reply); err != nil {
		return page, err
	}
	err = runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), trimNodeList(buffer.Bytes()), &page)
	// Even an empty reply decodes, and would pass for the last page.
	if err == nil && page.ResourceVersion == "" {
		err = errors.New("the reply is not a list of nodes")
	}
	return page, err
}
