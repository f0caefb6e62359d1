package lab_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

// The tests take turns on one control plane, since each costs seconds of CPU to start.
var (
	shared      *lab.Cluster
	startShared = sync.OnceValue(func() (err error) {
		shared, err = lab.New(context.Background())
		return err
	})
)

func TestMain(m *testing.M) {
	m.Run()
	if shared != nil {
		shared.Stop()
	}
}

type fixture struct {
	*lab.Cluster
	home string
}

// newFixture lends the shared cluster to a test.
func newFixture(t *testing.T, nodes ...lab.Node) fixture {
	t.Helper()
	for _, name := range lab.Programs {
		testtool.Path(t, name)
	}
	require.NoError(t, startShared())
	t.Cleanup(func() { shared.Reset(t) })
	for _, node := range nodes {
		shared.AddNode(t, node)
	}
	return fixture{Cluster: shared, home: t.TempDir()}
}

// run runs helm or kubectl against the cluster, with none of the user's settings and caches.
func (f fixture) run(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testtool.Path(t, program), args...)
	cmd.Env = []string{"HOME=" + f.home, "KUBECONFIG=" + f.Kubeconfig}
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s %s\n%s", program, strings.Join(args, " "), output)
	return string(output)
}

func (f fixture) kubectl(t *testing.T, args string) string {
	t.Helper()
	return f.run(t, "kubectl", strings.Fields(args)...)
}

func (f fixture) create(t *testing.T, manifest string) {
	t.Helper()
	f.run(t, "kubectl", "create", "--validate=false", "--filename="+f.write(t, "manifest.yaml", []byte(manifest)))
}

func (f fixture) write(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(f.home, name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, time.Minute, 20*time.Millisecond)
}
