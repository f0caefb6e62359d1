package checkin_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

type object = apptest.Object

const na, wa = component.NA, component.WA

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

// site is a cluster with the Node Autoscaler of release 0.8.0, whose agent and runs the test plays.
type site struct {
	*apptest.Console
	t        *testing.T
	id, path string
	key      api.Key
	// facts are what is in the cluster, and ticket is that of the last reply.
	facts  plan.Facts
	ticket string
}

func start(t *testing.T) *site {
	t.Helper()
	return addSite(t, apptest.Start(t, apptest.Config{}), "demo")
}

func addSite(t *testing.T, c *apptest.Console, name string) *site {
	t.Helper()
	s := &site{Console: c, t: t, id: c.AddCluster("aws", name)}
	s.path, s.key = "/clusters/"+s.id, c.NewKey("agent", s.id)
	s.facts = plan.Facts{
		KubeSystemUID: uuid.NewString(), Histories: map[component.Name]plan.History{},
		Seen: map[component.Name]plan.Observation{na: {}, wa: {}},
	}
	c.Save(s.id, object{"targetRelease": "0.8.0"})
	s.pasted("/rebalance/clusters/" + s.id + "/sh").succeed()
	return s
}

func (s *site) request() protocol.CheckIn {
	look := &protocol.Look{Ticket: s.ticket, Facts: s.facts}
	return protocol.CheckIn{Version: protocol.Version, Build: "1.2.3", IntervalSeconds: 30, CanApply: true, Look: look}
}

func (s *site) send(asked protocol.CheckIn) apptest.Reply {
	s.t.Helper()
	return s.As(*s.key.Key).Call(http.MethodPost, protocol.CheckInPath, asked)
}

// checkIn looks again if it is asked to, as an agent does.
func (s *site) checkIn() (reply protocol.CheckedIn) {
	s.t.Helper()
	for range 2 {
		reply = apptest.Data[protocol.CheckedIn](s.send(s.request()))
		if s.ticket = reply.Watch.Ticket; !reply.Again {
			break
		}
	}
	return reply
}

// waits expects a check-in to bring no work, and both the agent's log and the API to say why.
func (s *site) waits(cause string) {
	s.t.Helper()
	reply := s.checkIn()
	require.Nil(s.t, reply.Work)
	require.Len(s.t, reply.Messages, 1)
	require.Contains(s.t, reply.Messages[0].Text, cause)
	require.Equal(s.t, []string{reply.Messages[0].Text}, s.cluster().Agent.Waiting)
}

func (s *site) cluster() api.Cluster {
	s.t.Helper()
	return apptest.Data[api.Cluster](s.Call(http.MethodGet, s.path, nil))
}

func (s *site) drift(paths ...string) {
	seen := s.facts.Seen[na]
	seen.Drift = nil
	for _, path := range paths {
		seen.Drift = append(seen.Drift, plan.Drift{Object: "Deployment/a", Path: path})
	}
	s.facts.Seen[na] = seen
}

func (s *site) query(statement string) (text string) {
	s.t.Helper()
	require.NoError(s.t, s.DB.Pool.QueryRow(s.t.Context(), "SELECT ("+statement+")::text").Scan(&text))
	return text
}

func (s *site) execute(statement string, args ...any) {
	s.t.Helper()
	_, err := s.DB.Pool.Exec(s.t.Context(), statement, args...)
	require.NoError(s.t, err)
}

// passTime makes every run look as it will a minute later.
func (s *site) passTime() {
	s.execute(`UPDATE run SET started_at = started_at - interval '1m', reported_at = reported_at - interval '1m',
		held_at = held_at - interval '1m'`)
}

// played is a run that has started.
type played struct {
	*site
	token  string
	steps  []plan.Step
	events []protocol.Event
}

func (r *played) call(route string, body any) apptest.Reply {
	r.t.Helper()
	encoded, err := json.Marshal(body)
	require.NoError(r.t, err)
	address := r.Server.URL + api.BasePath + "/installer/" + route
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodPost, address, bytes.NewReader(encoded))
	require.NoError(r.t, err)
	request.Header.Set("Authorization", "Bearer "+r.token)
	request.Header.Set("Content-Type", "application/json")
	return r.Do(request)
}

func (s *site) tryStart(work *protocol.Work) apptest.Reply {
	s.t.Helper()
	require.NotNil(s.t, work, "the agent got no work")
	run := &played{site: s, token: work.Token}
	return run.call("start", protocol.StartRequest{Version: protocol.Version, Variables: work.Variables})
}

// begin starts a run, and gets its plan. It waits for no earlier run.
func (s *site) begin(work *protocol.Work) *played {
	s.t.Helper()
	run := &played{site: s, token: apptest.Data[protocol.Started](s.tryStart(work)).Credential}
	s.execute("UPDATE run SET presumed_dead = true WHERE holding AND reported_at < now() - interval '30s'")
	run.steps = apptest.Data[protocol.Planned](run.call("plan", s.facts)).Plan.Steps
	return run
}

func (s *site) assigned() *played {
	s.t.Helper()
	return s.begin(s.checkIn().Work)
}

func (s *site) pasted(route string) *played {
	s.t.Helper()
	command := apptest.Data[string](s.Call(http.MethodGet, route, nil))
	work := &protocol.Work{Token: apptest.Exported(command, protocol.TokenVariable), Variables: protocol.Variables{}}
	for _, name := range protocol.StartVariables {
		work.Variables[name] = apptest.Exported(command, name)
	}
	return s.begin(work)
}

func (r *played) approve() apptest.Reply {
	r.t.Helper()
	return r.call("approve", protocol.ApproveRequest{KubeSystemUID: r.facts.KubeSystemUID})
}

func (r *played) report(events ...protocol.Event) {
	r.t.Helper()
	r.events = append(r.events, events...)
	r.call("progress", protocol.Journal{Events: r.events}).Expect(http.StatusOK)
}

func (r *played) end(status int) { r.report(protocol.Event{Type: protocol.End, Number: status}) }

// callHelm gets as far as a new revision of the release.
func (r *played) callHelm() {
	r.t.Helper()
	require.Len(r.t, r.steps, 1)
	r.approve().Expect(http.StatusOK)
	r.report(protocol.Event{Type: protocol.Changing, Number: 1})
	history, chart := r.facts.Histories[na], r.steps[0].Chart
	for i := range history {
		history[i].Status = "superseded"
	}
	number := len(history) + 1
	history = append(history, plan.Revision{
		Number: number, Content: number, Status: "deployed",
		Chart: chart.Name, ChartVersion: chart.Version, Sample: true,
	})
	r.facts.Histories[na], r.facts.Seen[na] = history, history.Observation()
}

// succeed leaves the hand edits at these paths.
func (r *played) succeed(leaves ...string) {
	r.t.Helper()
	r.callHelm()
	r.drift(leaves...)
	r.report(protocol.Event{Type: protocol.Applied, Number: 1},
		protocol.Event{Type: protocol.Observed, Component: na, Seen: new(r.facts.Seen[na])})
	r.end(0)
}
