package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

type object = apptest.Object

const (
	namespace = "cloudpilot"
	naRelease = "cloudpilot"
	waRelease = "workload-autoscaler"

	// The tests mostly wait, so more of them run at once than there are cores. Each takes a control plane of 500 MB.
	controlPlanes = 3
	// patience bounds a wait for something that is expected, so that a fault does not hang the suite.
	patience = 3 * time.Minute
)

// idle holds a control plane, or nil for one that has not been started.
var idle = make(chan *lab.Cluster, controlPlanes)

func TestMain(m *testing.M) {
	// The long browser test needs no control plane. The command line is parsed later, and wins.
	_ = flag.Set("test.parallel", fmt.Sprint(controlPlanes+1))
	for range controlPlanes {
		idle <- nil
	}
	code := pgtest.Run(m)
	for range controlPlanes {
		if started := <-idle; started != nil {
			started.Stop()
		}
	}
	_ = os.RemoveAll(binaryDir)
	os.Exit(code)
}

func borrowCluster(tb testing.TB) *lab.Cluster {
	tb.Helper()
	for _, program := range lab.Programs {
		testtool.Path(tb, program)
	}
	cluster := <-idle
	// Taking a started one, if another slot has it, keeps a narrow run from starting them all.
	for range len(idle) {
		if cluster != nil {
			break
		}
		select {
		case other := <-idle:
			idle <- nil
			cluster = other
		default:
		}
	}
	tb.Cleanup(func() {
		defer func() { idle <- cluster }()
		if cluster != nil {
			cluster.Reset(tb)
		}
	})
	if cluster == nil {
		var err error
		cluster, err = lab.New(context.WithoutCancel(tb.Context()))
		require.NoError(tb, err)
	}
	return cluster
}

// setup describes a scene. Its zero value is an AWS cluster with the usual nodes and a default storage class, and Helm 4
// for what the test does by hand.
type setup struct {
	provider, helm string
	nodes          []lab.Node
	noStorageClass bool
	console        apptest.Config
}

var dedicated = corev1.Taint{Key: "example.com/dedicated", Value: "platform", Effect: corev1.TaintEffectNoSchedule}

// node returns a node in a zone, with the label example.com/pool.
func node(name, zone, pool string, taints ...corev1.Taint) lab.Node {
	return lab.Node{Name: name, Taints: taints, Labels: map[string]string{
		corev1.LabelTopologyRegion: "region-1", corev1.LabelTopologyZone: zone, "example.com/pool": pool,
	}}
}

func usualNodes() []lab.Node {
	return []lab.Node{
		node("apps-a", "a", "apps"), node("apps-b", "b", "apps"),
		node("platform-a", "a", "platform", dedicated), node("platform-b", "b", "platform", dedicated),
	}
}

// scene is a console with one record, an empty Kubernetes cluster, and a terminal that reaches both.
type scene struct {
	tb      testing.TB
	console *apptest.Console
	cluster *lab.Cluster
	id      string
	// home is the terminal's home and working folder, and bin the first on its PATH.
	home, bin string
}

func newScene(tb testing.TB, given setup) *scene {
	tb.Helper()
	binary(tb) // Before a control plane is held.
	s := &scene{tb: tb, home: tb.TempDir(), bin: tb.TempDir(), cluster: borrowCluster(tb), console: startConsole(tb, given.console)}
	s.useHelm(orElse(given.helm, "helm4"))
	testtool.Path(tb, "kubectl")
	if given.nodes == nil {
		given.nodes = usualNodes()
	}
	for _, node := range given.nodes {
		s.cluster.AddNode(tb, node)
	}
	if !given.noStorageClass {
		s.cluster.AddStorageClass(tb, "standard", storagev1.VolumeBindingWaitForFirstConsumer, true)
	}
	s.id = s.console.AddCluster(orElse(given.provider, "aws"), "demo")
	return s
}

func orElse(given, otherwise string) string {
	if given == "" {
		return otherwise
	}
	return given
}

func (s *scene) useHelm(program string) {
	link := filepath.Join(s.bin, "helm")
	_ = os.Remove(link)
	require.NoError(s.tb, os.Symlink(testtool.Path(s.tb, program), link))
}

// onBothHelms runs a test for each major version. They leave a release in different states.
func onBothHelms(t *testing.T, test func(t *testing.T, helm string)) {
	t.Parallel()
	for _, helm := range []string{"helm3", "helm4"} {
		t.Run(helm, func(t *testing.T) {
			t.Parallel()
			test(t, helm)
		})
	}
}

func (s *scene) save(fields object) {
	s.tb.Helper()
	s.console.Save(s.id, fields)
}

// The routes of the commands, with {id} for the cluster's.
const (
	installNA   = "/rebalance/clusters/{id}/sh"
	installWA   = "/workloadautoscaler/sh?cluster_id={id}"
	upgrade     = "/clusters/{id}/upgrade/sh"
	autoUpgrade = "/clusters/{id}/auto-upgrade/sh"
	getStatus   = "/clusters/{id}/status/sh"
	uninstall   = "/clusters/{id}/uninstall/sh"
)

func (s *scene) command(route string) string {
	s.tb.Helper()
	return apptest.Data[string](s.console.Call(http.MethodGet, strings.ReplaceAll(route, "{id}", s.id), nil))
}

// environment has nothing of the test's own but PATH, so that no proxy, kubeconfig or cloud login leaks in.
func (s *scene) environment(extra ...string) []string {
	return append([]string{
		"PATH=" + s.bin + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + s.home, "TMPDIR=" + s.home,
		"KUBECONFIG=" + s.cluster.Kubeconfig, "CLOUDPILOT_TIMEOUT=90",
	}, extra...)
}

// process is a command that has been started, in a process group of its own as a terminal would give it.
type process struct {
	tb     testing.TB
	cmd    *exec.Cmd
	mu     sync.Mutex
	output bytes.Buffer
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

func (p *process) printed() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func (s *scene) start(text string, env ...string) *process {
	s.tb.Helper()
	ctx, cancel := context.WithTimeout(s.tb.Context(), patience)
	s.tb.Cleanup(cancel)
	p := &process{tb: s.tb, cmd: exec.CommandContext(ctx, testtool.Path(s.tb, "bash"), "-c", text)}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = s.home, s.environment(env...), p, p
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.cmd.Cancel = func() error { return syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) }
	require.NoError(s.tb, p.cmd.Start())
	return p
}

func (p *process) signal(signal syscall.Signal) {
	p.tb.Helper()
	require.NoError(p.tb, syscall.Kill(-p.cmd.Process.Pid, signal))
}

func (p *process) wait() result {
	p.tb.Helper()
	err := p.cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(p.tb, err)
	}
	p.tb.Logf("exit %d\n%s", p.cmd.ProcessState.ExitCode(), p.printed())
	return result{tb: p.tb, status: p.cmd.ProcessState.ExitCode(), output: p.printed()}
}

// paste runs a text to its end, and run does so with a new command.
func (s *scene) paste(text string, env ...string) result {
	s.tb.Helper()
	return s.start(text, env...).wait()
}

func (s *scene) run(route string, env ...string) result {
	s.tb.Helper()
	return s.paste(s.command(route), env...)
}

type result struct {
	tb     testing.TB
	status int
	output string
}

func (r result) succeeds(words ...string) result {
	r.tb.Helper()
	require.Zero(r.tb, r.status, r.output)
	return r.says(words...)
}

func (r result) fails(words ...string) result {
	r.tb.Helper()
	require.NotZero(r.tb, r.status, r.output)
	return r.says(words...)
}

func (r result) says(words ...string) result {
	r.tb.Helper()
	for _, word := range words {
		require.Contains(r.tb, r.output, word)
	}
	return r
}

func (r result) omits(words ...string) result {
	r.tb.Helper()
	for _, word := range words {
		require.NotContains(r.tb, r.output, word)
	}
	return r
}

// unchangedBy compares every object in the cluster before and after an action.
func (s *scene) unchangedBy(action func()) {
	s.tb.Helper()
	before := s.cluster.Snapshot(s.tb)
	action()
	require.Equal(s.tb, before, s.cluster.Snapshot(s.tb), "the cluster was changed")
}

// tool runs helm or kubectl as the user would, in the releases' namespace, and returns its standard output.
func (s *scene) tool(name string, args ...string) string {
	s.tb.Helper()
	cmd := exec.CommandContext(s.tb.Context(), "env", slices.Concat([]string{name}, args, []string{"--namespace", namespace})...)
	var problems bytes.Buffer
	// helm and kubectl live for a moment, and would spend a third of it collecting garbage.
	cmd.Dir, cmd.Env, cmd.Stderr = s.home, s.environment("GOGC=off", "GOMEMLIMIT=400MiB"), &problems
	output, err := cmd.Output()
	require.NoError(s.tb, err, problems.String())
	return string(output)
}

// values returns "helm get values"; pass --all to have the chart's defaults too.
func (s *scene) values(release string, flags ...string) (values object) {
	s.tb.Helper()
	require.NoError(s.tb, json.Unmarshal([]byte(s.tool("helm", append([]string{"get", "values", release, "--output", "json"}, flags...)...)), &values))
	return values
}

// dig returns the value under some keys, or nil.
func dig(value any, keys ...string) any {
	for _, key := range keys {
		parent, _ := value.(object)
		value = parent[key]
	}
	return value
}

// history returns each revision of a release as "chart status", oldest first.
func (s *scene) history(release string) (history []string) {
	s.tb.Helper()
	var revisions []struct{ Chart, Status string }
	require.NoError(s.tb, json.Unmarshal([]byte(s.tool("helm", "history", release, "--output", "json")), &revisions))
	for _, revision := range revisions {
		history = append(history, revision.Chart+" "+revision.Status)
	}
	return history
}

// nodesOf returns where the pods of a sample chart's component run, sorted. A pod with no node gives "".
func (s *scene) nodesOf(component string) (nodes []string) {
	s.tb.Helper()
	pods, err := s.cluster.Client.CoreV1().Pods(namespace).List(s.tb.Context(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/component=" + component})
	require.NoError(s.tb, err)
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil {
			nodes = append(nodes, pod.Spec.NodeName)
		}
	}
	slices.Sort(nodes)
	return nodes
}

func (s *scene) record() api.Cluster {
	s.tb.Helper()
	return apptest.Data[api.Cluster](s.console.Call(http.MethodGet, "/clusters/"+s.id, nil))
}

// runs returns the recorded runs, newest first.
func (s *scene) runs() []api.Run {
	s.tb.Helper()
	return apptest.Data[api.RunPage](s.console.Call(http.MethodGet, "/clusters/"+s.id+"/runs", nil)).Items
}

// exports returns a line of Pre Run that exports YAML, which must hold no single quote.
func exports(variable, yaml string) string { return "export " + variable + "='\n" + yaml + "\n'\n" }

func naValues(yaml string) string { return exports("CLOUDPILOT_NA_HELM_VALUES", yaml) }
func waValues(yaml string) string { return exports("CLOUDPILOT_WA_HELM_VALUES", yaml) }
