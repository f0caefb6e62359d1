package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

const (
	fewAgents, manyAgents = 100, 10_000
	agentInterval         = 30 * time.Second
	// mostAgentGrowth bounds the p99 of many agents, as a multiple of that of few.
	mostAgentGrowth = 3.0
)

// BenchmarkAgents has idle agents check in at the default interval, which is one operation. The two fleets take
// turns, so that the large one's load does not slow the small one.
func BenchmarkAgents(b *testing.B) {
	measured := map[int]float64{}
	for _, size := range []int{fewAgents, manyAgents} {
		b.Run(fmt.Sprint("agents=", size), func(b *testing.B) {
			f := startFleet(b, size)
			agents := f.startAgents(b)
			var took []time.Duration
			for b.Loop() {
				took = append(took, f.checkInOnce(b, agents)...)
			}

			measured[size] = p99(took)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took[len(took)/2].Seconds()*1000, "ms/p50")
			b.ReportMetric(measured[size], "ms/p99")
			b.ReportMetric(f.peakMegabytes(b), "MB")
			require.Contains(b, f.call(200, f.key, "GET", "/fleet", ""), `"silent":0`)
			if few := measured[fewAgents]; size == manyAgents && few > 0 {
				growth := measured[size] / few
				b.ReportMetric(growth, "growth")
				require.Less(b, growth, mostAgentGrowth, "%.2f ms against %.2f", measured[size], few)
			}
		})
	}
}

// idleAgent sends the same report each time, as one does while nothing changes.
type idleAgent struct {
	request []byte
	// phase is its place in the interval.
	phase time.Duration
}

func (f *fleet) checkInOnce(b *testing.B, agents []idleAgent) []time.Duration {
	b.Helper()
	took, began := make([]time.Duration, len(agents)), time.Now()
	var group errgroup.Group
	// No agent waits for another's reply, so a slow console gets no relief.
	for i, agent := range agents {
		time.Sleep(time.Until(began.Add(agent.phase)))
		group.Go(func() error {
			sent := time.Now()
			defer func() { took[i] = time.Since(sent) }()
			conn, err := new(net.Dialer).DialContext(b.Context(), "tcp", strings.TrimPrefix(f.url, "http://"))
			if err != nil {
				return err
			}
			defer conn.Close()
			return exchange(conn, agent.request, bufio.NewReader(conn))
		})
	}
	require.NoError(b, group.Wait())
	time.Sleep(time.Until(began.Add(agentInterval)))
	return took
}

// giveAgentsKeys makes each cluster's ID its agent's key, and the UID of its kube-system.
const giveAgentsKeys = `UPDATE cluster SET kube_system_uid = id;
	INSERT INTO api_key (id, name, role, cluster_id, secret_sha256, from_environment, created_by)
	SELECT gen_random_uuid(), name, 'agent', id, sha256(id::text::bytea), false, 'load' FROM cluster`

// startAgents gives each cluster an agent whose first report is stored, and returns them in the order of their phases.
func (f *fleet) startAgents(b *testing.B) []idleAgent {
	b.Helper()
	conn, err := pgx.Connect(b.Context(), f.databaseURL)
	require.NoError(b, err)
	defer func() { _ = conn.Close(b.Context()) }()
	_, err = conn.Exec(b.Context(), giveAgentsKeys+`; UPDATE cluster SET settings = settings || '{"autoUpgrade": true}'`)
	require.NoError(b, err)

	agents, random := make([]idleAgent, len(f.ids)), rand.New(rand.NewPCG(5, 6))
	var group errgroup.Group
	group.SetLimit(4)
	for i, id := range f.ids {
		agents[i].phase = time.Duration(random.Int64N(int64(agentInterval)))
		group.Go(func() (err error) {
			agents[i].request, err = f.settle(id)
			return err
		})
	}
	require.NoError(b, group.Wait())
	f.call(200, f.key, "GET", "/fleet", "")
	_, errVacuum := conn.Exec(b.Context(), "VACUUM ANALYZE")
	require.NoError(b, errVacuum)
	slices.SortFunc(agents, func(x, y idleAgent) int { return int(x.phase - y.phase) })
	return agents
}

// settle checks in until a report changes nothing, and returns that request.
func (f *fleet) settle(id string) ([]byte, error) {
	look := &protocol.Look{Facts: plan.Facts{
		KubeSystemUID: id, Histories: map[component.Name]plan.History{}, Seen: map[component.Name]plan.Observation{},
	}}
	for name, version := range map[component.Name]string{component.NA: "0.19.0", component.WA: "0.5.0"} {
		var history plan.History
		for number := 1; number <= 10; number++ {
			history = append(history, plan.Revision{
				Number: number, Status: "superseded", ChartVersion: version, Content: number,
			})
		}
		history[len(history)-1].Status = "deployed"
		look.Facts.Histories[name], look.Facts.Seen[name] = history, history.Observation()
	}
	asked := protocol.CheckIn{
		Version: protocol.Version, IntervalSeconds: agentInterval.Seconds(), CanApply: true, Look: look,
	}
	for round := 1; ; round++ {
		body, _ := json.Marshal(asked)
		status, text, err := f.send(id, "POST", protocol.CheckInPath, string(body))
		if err != nil {
			return nil, err
		}
		var reply struct{ Data protocol.CheckedIn }
		// The first round has no ticket, the second is stored, and the third has to be idle.
		err = json.Unmarshal([]byte(text), &reply)
		if err != nil || status != 200 || reply.Data.Work != nil || round > 1 && reply.Data.Again {
			return nil, fmt.Errorf("check-in %d got %s", round, text)
		}
		if look.Ticket = reply.Data.Watch.Ticket; round == 3 {
			const request = "POST %s HTTP/1.1\r\nHost: console\r\nX-API-KEY: %s\r\nContent-Length: %d\r\n\r\n%s"
			return fmt.Appendf(nil, request, api.BasePath+protocol.CheckInPath, id, len(body), body), nil
		}
	}
}
