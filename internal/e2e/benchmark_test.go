package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
)

// slowestReinstall is how many times as long as the steps by hand a reinstall may take.
const slowestReinstall = 3

// BenchmarkReinstall times the install command, with every check, on a cluster that is current. It takes turns with
// the same steps typed by hand, so that a busy machine slows both alike.
func BenchmarkReinstall(b *testing.B) {
	for _, component := range []struct {
		name, route, release, slot string
		workloads                  []string
	}{
		{"NA", installNA, naRelease, "aws", []string{optimizerDeployment}},
		{"WA", installWA, waRelease, "workloadAutoscaler", []string{
			"deployment/cloudpilot-workload-autoscaler", "statefulset/cloudpilot-victoria-metrics", nodeAgentObject,
		}},
	} {
		for _, helm := range []string{"helm3", "helm4"} {
			b.Run(component.name+"/"+helm, func(b *testing.B) {
				s := newScene(b, setup{helm: helm})
				chart, command := sampleToUpgrade(b, "0.9.0", component.slot), s.command(component.route)
				timeReinstall(s, command)
				s.paste("helm get values " + component.release + " --namespace cloudpilot --output yaml >values.yaml").succeeds()
				byHand := fmt.Sprintf(`set -e -o pipefail
helm pull %[1]s --version %[2]s --repo %[3]s
helm show crds %[1]s-%[2]s.tgz | kubectl apply --server-side --force-conflicts --filename -
helm upgrade %[4]s %[1]s-%[2]s.tgz --namespace cloudpilot --reset-values --values values.yaml
`, chart.Name, chart.Version, repotest.HTTP(b, "", "", chart.Archive), component.release)
				for _, workload := range component.workloads {
					byHand += "kubectl rollout status " + workload + " --namespace cloudpilot\n"
				}
				timeReinstall(s, byHand)

				var ours, theirs time.Duration
				for b.Loop() {
					ours += timeReinstall(s, command)
					theirs += timeReinstall(s, byHand)
				}

				ratio := ours.Seconds() / theirs.Seconds()
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(ours.Seconds()/float64(b.N), "s/command")
				b.ReportMetric(theirs.Seconds()/float64(b.N), "s/by-hand")
				b.ReportMetric(ratio, "ratio")
				require.LessOrEqual(b, ratio, float64(slowestReinstall))
			})
		}
	}
}

// timeReinstall avoids paste, whose log a benchmark would always print.
func timeReinstall(s *scene, text string) time.Duration {
	s.tb.Helper()
	began := time.Now()
	running := s.start(text)
	require.NoError(s.tb, running.cmd.Wait(), running.printed())
	return time.Since(began)
}
