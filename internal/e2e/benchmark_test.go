package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
)

const (
	// slowestReinstall is how many times as long as the steps by hand a reinstall may take.
	slowestReinstall    = 1.0
	mostRunnerMegabytes = 200
	largestCluster      = 5000
	// jobControllerRest outlasts the sync that the Job controller still has due for one turn's hook. That sync would
	// otherwise end the next turn's hook up to a second early, on whichever side it fell.
	jobControllerRest = 2 * time.Second
)

// reinstall describes one component's.
type reinstall struct {
	name, route, release, slot string
	workloads                  []string
	// rest is the untimed pause before each turn.
	rest time.Duration
}

var reinstalls = []reinstall{
	{"NA", installNA, naRelease, "aws", []string{optimizerDeployment}, 0},
	{"WA", installWA, waRelease, "workloadAutoscaler", []string{
		"deployment/cloudpilot-workload-autoscaler", "statefulset/cloudpilot-victoria-metrics", nodeAgentObject,
	}, jobControllerRest},
}

// BenchmarkReinstall times the install command, with every check and the runner cached, on a cluster that is current.
// It takes turns with the same steps typed by hand, so that a busy machine slows both alike.
func BenchmarkReinstall(b *testing.B) {
	for _, nodes := range []int{len(usualNodes()), largestCluster} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			var memory runnerMemory
			s := newScene(b, setup{console: apptest.Config{
				Wrap: memory.wrap, Options: func(options *app.Options) { options.Runners = runnerIn(b, binary(b)) },
			}})
			s.addWorkers(nodes - len(usualNodes()))
			// The fake kubelet could not run a NodeAgent on thousands of nodes.
			s.save(object{"preRunCommand": waValues("nodeAgent: {nodeSelector: {example.com/pool: apps}}")})
			for _, each := range reinstalls {
				for _, helm := range []string{"helm3", "helm4"} {
					b.Run(each.name+"/"+helm, func(b *testing.B) {
						turn := *s
						turn.tb = b
						turn.useHelm(helm)
						each.measure(b, &turn, &memory)
					})
				}
			}
			checked := s.console.Call(http.MethodPost, "/clusters/"+s.id+"/setting/check", object{"preRunCommand": naValues("nodeSelector: {a: b}")})
			require.Contains(b, checked.Expect(http.StatusOK).Body, fmt.Sprint(nodes, " nodes"), "the runs reported every node")
		})
	}
}

func (r reinstall) measure(b *testing.B, s *scene, memory *runnerMemory) {
	command := s.command(r.route)
	timeReinstall(s, command)
	byHand := r.byHand(s)
	timeReinstall(s, byHand)
	megabytes := memory.during(s, command)

	var ours, theirs time.Duration
	for b.Loop() {
		time.Sleep(r.rest)
		ours += timeReinstall(s, command)
		time.Sleep(r.rest)
		theirs += timeReinstall(s, byHand)
	}

	ratio := ours.Seconds() / theirs.Seconds()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "s/command")
	b.ReportMetric(theirs.Seconds()/float64(b.N), "s/by-hand")
	b.ReportMetric(ratio, "ratio")
	b.ReportMetric(megabytes, "MB")
	figures := fmt.Sprintf("%v against %v by hand, in %.0f MB", ours/time.Duration(b.N), theirs/time.Duration(b.N), megabytes)
	require.LessOrEqual(b, ratio, slowestReinstall, figures)
	require.Less(b, megabytes, float64(mostRunnerMegabytes), figures)
}

// byHand returns the steps that put the same chart and values in place, with none of the checks.
func (r reinstall) byHand(s *scene) string {
	chart := sampleToUpgrade(s.tb, "0.9.0", r.slot)
	commandHomeFile(s, "values.yaml", s.tool("helm", "get", "values", r.release, "--output", "yaml"))
	text := fmt.Sprintf(`set -e -o pipefail
helm pull %[1]s --version %[2]s --repo %[3]s
helm show crds %[1]s-%[2]s.tgz | kubectl apply --server-side --force-conflicts --filename -
helm upgrade %[4]s %[1]s-%[2]s.tgz --namespace cloudpilot --reset-values --values values.yaml
`, chart.Name, chart.Version, repotest.HTTP(s.tb, "", "", chart.Archive), r.release)
	for _, workload := range r.workloads {
		text += "kubectl rollout status " + workload + " --namespace cloudpilot\n"
	}
	return text
}

// timeReinstall avoids paste, whose log a benchmark would always print.
func timeReinstall(s *scene, text string) time.Duration {
	s.tb.Helper()
	began := time.Now()
	running := s.start(text)
	require.NoError(s.tb, running.cmd.Wait(), running.printed())
	return time.Since(began)
}

// addWorkers adds nodes with the labels and status that a cloud's have, about 4 kB each.
func (s *scene) addWorkers(count int) {
	s.tb.Helper()
	status := corev1.NodeStatus{
		Allocatable: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("8"), corev1.ResourceMemory: resource.MustParse("32Gi")},
		Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
	}
	for i := range 20 {
		image := fmt.Sprintf("registry.example.com/team/service-%d", i)
		status.Images = append(status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("%s@sha256:%064x", image, i), image + ":v1.2.3"}})
	}
	var creating errgroup.Group
	creating.SetLimit(8)
	for i := range count {
		worker := node(fmt.Sprintf("ip-10-0-%d-%d.region-1.compute.internal", i/250, i%250), string(rune('a'+i%3)), "workers")
		worker.Labels[corev1.LabelHostname], worker.Labels[corev1.LabelOSStable] = worker.Name, "linux"
		for label := range 15 {
			worker.Labels[fmt.Sprint("example.com/instance-property-", label)] = fmt.Sprint("value-", i%7)
		}
		creating.Go(func() error {
			_, err := s.cluster.Client.CoreV1().Nodes().Create(s.tb.Context(),
				&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: worker.Name, Labels: worker.Labels}, Status: status}, metav1.CreateOptions{})
			return err
		})
	}
	require.NoError(s.tb, creating.Wait())
}

// runnerMemory reads the runner's peak while it waits for the answer to a report, which is the last thing that it does.
// The usage that a child's exit gives would be no less than this process's own.
type runnerMemory struct {
	cache     atomic.Pointer[string]
	kibibytes atomic.Int64
}

func (m *runnerMemory) wrap(console http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if cache := m.cache.Load(); cache != nil && strings.HasSuffix(r.URL.Path, "/installer/progress") {
			m.read(*cache)
		}
		console.ServeHTTP(w, r)
	})
}

func (m *runnerMemory) read(cache string) {
	programs, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, link := range programs {
		if program, _ := os.Readlink(link); strings.HasPrefix(program, cache) {
			status, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "status"))
			_, peak, _ := strings.Cut(string(status), "VmHWM:")
			var kibibytes int64
			_, _ = fmt.Sscan(peak, &kibibytes)
			m.kibibytes.Store(max(m.kibibytes.Load(), kibibytes))
		}
	}
}

// during returns the runner's peak, in megabytes, in a run of a command.
func (m *runnerMemory) during(s *scene, command string) float64 {
	s.tb.Helper()
	m.kibibytes.Store(0)
	m.cache.Store(&s.home)
	defer m.cache.Store(nil)
	timeReinstall(s, command)
	require.NotZero(s.tb, m.kibibytes.Load(), "this benchmark needs Linux")
	return float64(m.kibibytes.Load()) * 1024 / 1e6
}
