// Package lab runs a real Kubernetes control plane on loopback, for end-to-end tests.
// Admission, scheduling and the workload controllers are real. The kubelet is a fake, and no container ever runs.
package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

// Programs are the names that must be on PATH.
var Programs = []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}

const (
	// patience bounds every wait. It is long because it only has to catch a hang, on however busy a machine.
	patience     = 2 * time.Minute
	pollInterval = 20 * time.Millisecond
	portAttempts = 5
)

// Cluster is a running control plane. It starts with no nodes and no storage classes, and serves one test at a time.
type Cluster struct {
	// Kubeconfig is the path of a file that gives helm and kubectl full access.
	Kubeconfig string
	// Client and Dynamic have full access and no rate limit.
	Client  kubernetes.Interface
	Dynamic dynamic.Interface

	dir       string
	processes []*process
	store     store
	kubelet   *kubelet
	empty     baseline
}

// Start returns a cluster with the given nodes, and stops it when the test ends.
func Start(tb testing.TB, nodes ...Node) *Cluster {
	tb.Helper()
	for _, name := range Programs {
		testtool.Path(tb, name)
	}
	c, err := New(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(c.Stop)
	for _, node := range nodes {
		c.AddNode(tb, node)
	}
	return c
}

// New starts a cluster that tests can share by calling Reset. The context bounds only the start; the caller must call Stop.
// After an error nothing is left running.
func New(ctx context.Context) (*Cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for attempt := 1; ; attempt++ {
		c := &Cluster{}
		err := c.start(ctx)
		if err == nil {
			return c, nil
		}
		c.Stop()
		if !errors.Is(err, errPortTaken) || attempt == portAttempts {
			return nil, fmt.Errorf("start a control plane: %w", err)
		}
	}
}

// Stop ends the cluster's processes and deletes its files. Calling it again does nothing.
func (c *Cluster) Stop() {
	if c.kubelet != nil {
		c.kubelet.stop()
	}
	for _, p := range slices.Backward(c.processes) {
		p.kill()
	}
	_ = os.RemoveAll(c.dir) // A leftover temporary directory is no reason to fail a test.
}

// must runs one step of a test. It avoids the test's context, which has ended by the time that cleanups run.
func must(tb testing.TB, what string, step func(context.Context) error) {
	tb.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := step(ctx); err != nil {
		tb.Fatalf("%s: %v", what, err)
	}
}

// await repeats check until it succeeds. It gives up at once if a part of the control plane has exited.
func (c *Cluster) await(ctx context.Context, check func(context.Context) error) error {
	for {
		pending := check(ctx)
		for _, p := range c.processes {
			if err := p.failure(); err != nil {
				return err
			}
		}
		if pending == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), pending)
		case <-time.After(pollInterval):
		}
	}
}
