package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// BenchmarkRollout takes 1,000 clusters through three stages, 50 at a time. Their agents make every call of a real run,
// and apply in no time, so what is left is the console's own cost.
func BenchmarkRollout(b *testing.B) {
	const stages = `[{"selector": "env=dev", "maxParallel": 50}, {"selector": "env=staging", "maxParallel": 50}, {"maxParallel": 50}]`
	for _, each := range [][2]string{
		{"Release", `{"targetRelease": "0.9.0"}`},
		{"ValueSet", `{"valueSet": {"name": "base", "selector": "", "naValues": "logLevel: debug"}}`},
	} {
		b.Run(each[0], func(b *testing.B) {
			for range b.N {
				measureRollout(b, `{"change": `+each[1]+`, "stages": `+stages+"}")
			}
		})
	}
}

func measureRollout(b *testing.B, request string) {
	b.Helper()
	f := startFleet(b, 1000)
	conn, err := pgx.Connect(b.Context(), f.databaseURL)
	require.NoError(b, err)
	defer func() { _ = conn.Close(b.Context()) }()
	_, err = conn.Exec(b.Context(), giveAgentsKeys+`;
		UPDATE cluster SET states = '{}', installed = jsonb_set(installed - 'wa', '{na,version}', '"0.18.1"'),
			settings = settings || '{"autoApply": true, "targetRelease": "0.8.1"}'`)
	require.NoError(b, err)
	f.call(200, f.key, "GET", f.commandPath(0), "") // It waits until the runner is stored.
	var postmaster int
	err = conn.QueryRow(b.Context(), `SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)::int`).Scan(&postmaster)
	require.NoError(b, err)

	began, console, database := time.Now(), cpuSeconds(b, f.Process.Pid, false), cpuSeconds(b, postmaster, true)
	path := fmt.Sprint("/rollouts/", dataOf[api.StartedRollout](f.process, "POST", "/rollouts", request).ID)
	b.ReportMetric(time.Since(began).Seconds(), "s/start")
	applied := map[string]bool{}
	for range time.Tick(200 * time.Millisecond) {
		due := dataOf[api.RolloutClusterPage](f.process, "GET", path+"/clusters?state=applying&limit=1000", "").Items
		require.LessOrEqual(b, len(due), 50)
		for _, member := range due {
			if !applied[member.ClusterID] {
				applied[member.ClusterID] = true
				f.applyAsAgent(member.ClusterID)
			}
		}
		if len(due) == 0 && dataOf[api.Rollout](f.process, "GET", path, "").Status != api.RolloutStatusRunning {
			break
		}
	}

	require.Len(b, applied, len(f.ids))
	require.Equal(b, api.RolloutStatusSucceeded, dataOf[api.Rollout](f.process, "GET", path, "").Status)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(time.Since(began).Seconds(), "s/rollout")
	b.ReportMetric(cpuSeconds(b, f.Process.Pid, false)-console, "CPU-s/console")
	b.ReportMetric(cpuSeconds(b, postmaster, true)-database, "CPU-s/postgres")
	b.ReportMetric(f.peakMegabytes(b), "MB")
}

// applyAsAgent checks in, and does the run that it is given, on a cluster that has only the Node Autoscaler.
func (f *fleet) applyAsAgent(id string) {
	history := plan.History{{Number: 1, Status: "deployed", ChartVersion: "0.18.1"}}
	facts := plan.Facts{
		KubeSystemUID: id, Histories: map[component.Name]plan.History{component.NA: history},
		Seen: map[component.Name]plan.Observation{component.NA: history.Observation(), component.WA: {}},
	}
	asked := protocol.CheckIn{Version: protocol.Version, IntervalSeconds: agentInterval.Seconds(), CanApply: true}
	asked.Look = &protocol.Look{Ticket: post[protocol.CheckedIn](f, id, protocol.CheckInPath, asked).Watch.Ticket, Facts: facts}
	answer := post[protocol.CheckedIn](f, id, protocol.CheckInPath, asked)
	require.NotNil(f.t, answer.Work, answer.Messages)

	start := protocol.StartRequest{Version: protocol.Version, Variables: answer.Work.Variables}
	run := post[protocol.Started](f, answer.Work.Token, "/installer/start", start).Credential
	chart := post[protocol.Planned](f, run, "/installer/plan", facts).Plan.Steps[0].Chart
	for _, file := range []string{chart.SHA256, chart.CRDsSHA256} {
		f.call(200, run, "GET", "/installer/files/"+file, "")
	}
	post[struct{}](f, run, "/installer/approve", protocol.ApproveRequest{KubeSystemUID: id})
	events := []protocol.Event{
		{Type: protocol.Changing, Number: 1}, {Type: protocol.Applied, Number: 1},
		{Type: protocol.Observed, Component: component.NA, Seen: &plan.Observation{Status: "deployed", Version: chart.Version, Revision: 2}},
		{Type: protocol.End},
	}
	for _, length := range []int{1, 2, len(events)} {
		post[protocol.Progressed](f, run, "/installer/progress", protocol.Journal{Events: events[:length]})
	}
}

func post[T any](f *fleet, key, path string, request any) T {
	body, err := json.Marshal(request)
	require.NoError(f.t, err)
	var reply struct{ Data T }
	text := f.call(200, key, "POST", path, string(body), "Content-Type", "application/json")
	require.NoError(f.t, json.Unmarshal([]byte(text), &reply))
	return reply.Data
}

// cpuSeconds returns the time that a process has used and, if asked, that of its children, living or not.
func cpuSeconds(b *testing.B, pid int, withChildren bool) (seconds float64) {
	b.Helper()
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if os.IsNotExist(err) {
		return 0 // A child has just ended.
	}
	require.NoError(b, err)
	// These are utime, stime, cutime and cstime, in hundredths of a second.
	times := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')'):]))[12:16]
	if !withChildren {
		times = times[:2]
	}
	for _, text := range times {
		ticks, err := strconv.ParseFloat(text, 64)
		require.NoError(b, err)
		seconds += ticks / 100
	}
	if !withChildren {
		return seconds
	}
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	require.NoError(b, err, "this benchmark needs Linux")
	for child := range strings.FieldsSeq(string(children)) {
		childPID, err := strconv.Atoi(child)
		require.NoError(b, err)
		seconds += cpuSeconds(b, childPID, false)
	}
	return seconds
}
