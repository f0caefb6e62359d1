package kube

import (
	"bufio"
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
)

var fourCPUs = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4")}

// pageOf encodes a page of one node as an API server does. Its status makes it longer than what is peeked at.
func pageOf(t *testing.T, mediaType, next, name string, spec corev1.NodeSpec) []byte {
	t.Helper()
	format, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	encoded, err := runtime.Encode(scheme.Codecs.EncoderForVersion(format.Serializer, corev1.SchemeGroupVersion), &corev1.NodeList{
		ListMeta: metav1.ListMeta{ResourceVersion: "7", Continue: next},
		Items: []corev1.Node{{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"pool": name}}, Spec: spec,
			Status: corev1.NodeStatus{Allocatable: fourCPUs, Images: []corev1.ContainerImage{{Names: []string{strings.Repeat("x", 10_000)}}}},
		}},
	})
	require.NoError(t, err)
	return encoded
}

func clusterOf(t *testing.T, serve http.HandlerFunc) *Cluster {
	t.Helper()
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	cluster := &Cluster{config: &rest.Config{Host: server.URL}}
	require.NoError(t, cluster.connect())
	return cluster
}

func TestNodesAreReadFromEveryPageOrNotAtAll(t *testing.T) {
	for _, mediaType := range []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON} {
		first := pageOf(t, mediaType, "second", "a", corev1.NodeSpec{})
		second := pageOf(t, mediaType, "third", "b", corev1.NodeSpec{Unschedulable: true})
		third := pageOf(t, mediaType, "", "c", corev1.NodeSpec{})
		for name, c := range map[string]struct {
			second    []byte
			wantError string
		}{
			"Whole":   {second: second},
			"Expired": {wantError: "410"},
			"Empty":   {second: []byte{}, wantError: "not a list of nodes"},
			"CutOff":  {second: second[:len(second)/2], wantError: "unexpected"},
		} {
			t.Run(mediaType+"/"+name, func(t *testing.T) {
				cluster := clusterOf(t, func(w http.ResponseWriter, r *http.Request) {
					w.Header().Set("Content-Type", mediaType)
					body := map[string][]byte{"": first, "second": c.second, "third": third}[r.FormValue("continue")]
					if body == nil {
						w.WriteHeader(http.StatusGone)
					}
					_, _ = w.Write(body)
				})

				nodes, err := cluster.Nodes(t.Context(), nil)

				if c.wantError != "" {
					require.ErrorContains(t, err, c.wantError)
					return
				}
				require.NoError(t, err)
				require.Equal(t, []placement.Node{
					{Name: "a", Labels: map[string]string{"pool": "a"}, Allocatable: fourCPUs},
					{Name: "b", Labels: map[string]string{"pool": "b"}, Allocatable: fourCPUs, Unschedulable: true},
					{Name: "c", Labels: map[string]string{"pool": "c"}, Allocatable: fourCPUs},
				}, nodes)
			})
		}
	}
}

func TestTheNextPageIsAskedForEarlyAndAgainAfterADrop(t *testing.T) {
	first := pageOf(t, runtime.ContentTypeProtobuf, "second", "a", corev1.NodeSpec{})
	second := pageOf(t, runtime.ContentTypeProtobuf, "", "b", corev1.NodeSpec{})
	var attempts atomic.Int64
	askedAgain := make(chan struct{})
	cluster := clusterOf(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.FormValue("continue") == "":
			_, _ = w.Write(first[:len(first)-1])
			_ = http.NewResponseController(w).Flush()
			<-askedAgain
			_, _ = w.Write(first[len(first)-1:])
		case attempts.Add(1) == 1:
			panic(http.ErrAbortHandler)
		default:
			close(askedAgain)
			_, _ = w.Write(second)
		}
	})

	nodes, err := cluster.Nodes(t.Context(), nil)

	require.NoError(t, err)
	require.Equal(t, []string{"a", "b"}, []string{nodes[0].Name, nodes[1].Name})
}

func TestTheStartOfAPageGivesTheWholeTokenOrNone(t *testing.T) {
	const token = "a-token"
	page := pageOf(t, runtime.ContentTypeProtobuf, token, "a", corev1.NodeSpec{})
	tokenEnd := bytes.Index(page, []byte(token)) + len(token)
	for length := range tokenEnd + 100 {
		want := ""
		if length >= tokenEnd {
			want = token
		}
		require.Equal(t, want, peekContinue(bufio.NewReader(bytes.NewReader(page[:length]))), "%d bytes", length)
	}
}
