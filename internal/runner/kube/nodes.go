package kube

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
)

// nodesPerPage keeps the memory small: a whole Node is many times the size of what is kept of it.
const nodesPerPage = 500

// Nodes returns what the scheduler reads of each node, and the provider ID of one.
func (c *Cluster) Nodes(ctx context.Context) (nodes []placement.Node, providerID string, err error) {
	err = c.eachPageOfNodes(ctx, func(page []corev1.Node) {
		for _, node := range page {
			nodes = append(nodes, placement.Node{Name: node.Name, Labels: node.Labels, Taints: node.Spec.Taints, Unschedulable: node.Spec.Unschedulable})
			providerID = cmp.Or(providerID, node.Spec.ProviderID)
		}
	})
	return nodes, providerID, err
}

// eachPageOfNodes asks for the next page while one is still arriving, and uses them in order.
// On a large cluster, listing is most of a run.
func (c *Cluster) eachPageOfNodes(ctx context.Context, use func([]corev1.Node)) error {
	var reading errgroup.Group
	reading.SetLimit(1)
	var encoded bytes.Buffer
	options := metav1.ListOptions{Limit: nodesPerPage}
	for {
		request := c.Client.CoreV1().RESTClient().Get().UseProtobufAsDefault().Resource("nodes")
		body, err := request.VersionedParams(&options, scheme.ParameterCodec).Stream(ctx)
		if err != nil {
			return cmp.Or(reading.Wait(), err)
		}
		reply := bufio.NewReader(body)
		options.Continue = peekContinue(reply)

		var page corev1.NodeList
		reading.Go(func() error {
			defer body.Close()
			encoded.Reset()
			if _, err := encoded.ReadFrom(reply); err != nil {
				return err
			}
			err := runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), encoded.Bytes(), &page)
			use(page.Items)
			return err
		})
		if options.Continue == "" {
			// Only the whole page can say that it is the last.
			if err := reading.Wait(); err != nil || page.Continue == "" {
				return err
			}
			options.Continue = page.Continue
		}
	}
}

// peekContinue returns the next page's token if the start of a reply shows it, or else "".
// In protobuf, a reply is a prefix, a field for its type, and a field for the list, which starts with its metadata.
func peekContinue(reply *bufio.Reader) string {
	start, _ := reply.Peek(reply.Size())
	start, isProtobuf := bytes.CutPrefix(start, []byte("k8s\x00"))
	if !isProtobuf {
		return ""
	}
	fields := bytes.NewBuffer(start)
	fields.Next(enterField(fields)) // Skips the type.
	enterField(fields)              // Enters the list.
	var metadata metav1.ListMeta
	if metadata.Unmarshal(fields.Next(enterField(fields))) != nil {
		return ""
	}
	return metadata.Continue
}

// enterField reads a protobuf field's tag and length, and returns how much of its content the buffer holds.
func enterField(fields *bytes.Buffer) int {
	fields.Next(1)
	length, _ := binary.ReadUvarint(fields)
	return int(min(length, uint64(fields.Len())))
}
