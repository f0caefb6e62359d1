package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

const mostIdleAgentMegabytes = 100

// BenchmarkIdleAgent reads an agent's resident memory after each of its check-ins, once it has upgraded both
// autoscalers and while it has drift to work out. It reports the most.
func BenchmarkIdleAgent(b *testing.B) {
	for _, nodes := range []int{len(usualNodes()), largestCluster} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			checkedIn := make(chan struct{})
			s := newScene(b, setup{console: apptest.Config{Wrap: signalCheckIns(checkedIn)}})
			s.addWorkers(nodes - len(usualNodes()))
			// The fake kubelet could not run a NodeAgent on thousands of nodes.
			s.save(object{"targetRelease": "0.7.0", "waValues": "nodeAgent: {nodeSelector: {example.com/pool: apps}}"})
			timeReinstall(s, s.command(installNA))
			timeReinstall(s, s.command(installWA))
			agent := s.installAgent(mayApply).start()
			s.save(object{"targetRelease": nil, "autoApply": true})
			agent.awaitLog("The run succeeded")
			s.tool("kubectl", "scale", optimizerDeployment, "--replicas", "1")
			s.awaitConditions("drifted")

			var most float64
			for b.Loop() {
				<-checkedIn
				most = max(most, agent.residentMegabytes())
			}

			b.ReportMetric(0, "ns/op")
			b.ReportMetric(most, "MB")
			require.Less(b, most, float64(mostIdleAgentMegabytes))
		})
	}
}

func signalCheckIns(checkedIn chan<- struct{}) func(http.Handler) http.Handler {
	return func(console http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			console.ServeHTTP(w, r)
			if strings.HasSuffix(r.URL.Path, "/agent/check-in") {
				select {
				case checkedIn <- struct{}{}:
				default:
				}
			}
		})
	}
}

func (p *agentProcess) residentMegabytes() float64 {
	p.tb.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	require.NoError(p.tb, err, "this benchmark needs Linux")
	_, resident, _ := strings.Cut(string(status), "VmRSS:")
	var kibibytes float64
	_, err = fmt.Sscan(resident, &kibibytes)
	require.NoError(p.tb, err)
	return kibibytes * 1024 / 1e6
}
