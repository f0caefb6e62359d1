package checkin_test

import (
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/checkin"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

func (s *site) listed(query string) (names []string) {
	s.t.Helper()
	for cursor := new(""); cursor != nil; {
		page := apptest.Data[api.ClusterPage](s.Call("GET", "/clusters?limit=1&"+query+"&cursor="+*cursor, nil))
		for _, each := range page.Items {
			names = append(names, each.ClusterName)
		}
		cursor = page.NextCursor
	}
	return names
}

func TestReportsAreKept(t *testing.T) {
	t.Parallel()
	s := start(t)
	other := addSite(t, s.Console, "other")
	require.Nil(t, s.cluster().Agent)
	require.True(t, s.checkIn().WantsNodes)
	packed := placement.Pack([]placement.Node{{Name: "node-1"}})
	nodes := protocol.Nodes{KubeSystemUID: s.facts.KubeSystemUID, Nodes: packed}
	s.As(*s.key.Key).Call("POST", protocol.AgentNodesPath, nodes).Expect(200)
	require.Contains(t, s.query("SELECT nodes FROM cluster_nodes"), "node-1")
	require.False(t, s.checkIn().WantsNodes)

	// An idle check-in moves the time of the last look, and writes nothing else.
	other.checkIn()
	require.Equal(t, []string{"demo", "other"}, s.listed("sort=seen"))
	const writes = `ARRAY[(SELECT count(*) FROM run), (SELECT count(*) FROM audit_event),
		(SELECT sum(xmin::text::bigint + xmax::text::bigint) FROM cluster)]`
	before, written := s.cluster(), s.query(writes)
	require.Nil(t, s.checkIn().Work)
	after := s.cluster()
	require.Equal(t, written, s.query(writes))
	require.True(t, after.ObservedAt.After(*before.ObservedAt))
	require.Equal(t, &api.Agent{
		ReportedAt: *after.ObservedAt, Version: "1.2.3", IntervalSeconds: 30, CanApply: true, Waiting: []string{},
	}, after.Agent)
	s.AddCluster("aws", "new")
	require.Equal(t, []string{"new", "other", "demo"}, s.listed("sort=seen"))
	require.Equal(t, []string{"demo", "other", "new"}, s.listed("sort=-seen"))

	// Nothing is kept of a report from another cluster, or of one that is malformed.
	s.drift("spec.replicas")
	for cause, spoil := range map[string]func(*protocol.CheckIn){
		"bound to another": func(asked *protocol.CheckIn) { asked.Look.Facts.KubeSystemUID = uuid.NewString() },
		"no UID":           func(asked *protocol.CheckIn) { asked.Look.Facts.KubeSystemUID = "" },
		"interval":         func(asked *protocol.CheckIn) { asked.IntervalSeconds = 0 },
		"newer":            func(asked *protocol.CheckIn) { asked.Version++ },
		"1 MiB":            func(asked *protocol.CheckIn) { asked.Build = strings.Repeat("x", 1<<20) },
	} {
		asked := s.request()
		spoil(&asked)
		require.Contains(t, s.send(asked).Message, cause)
	}
	nodes.KubeSystemUID = uuid.NewString()
	s.As(*s.key.Key).Call("POST", protocol.AgentNodesPath, nodes).Expect(409)
	require.True(t, apptest.Data[protocol.CheckedIn](s.send(protocol.CheckIn{IntervalSeconds: 1})).Again)
	require.Equal(t, after, s.cluster())
	other.Call("DELETE", other.path+"/binding", nil).Expect(200)
	elsewhere := other.request()
	elsewhere.Look.Facts.Cloud.KubeconfigCluster = "arn:aws:eks:eu-west-1:222:cluster/other"
	other.send(elsewhere).Expect(409, "not the cluster of the record")
	require.Nil(t, other.cluster().ObservedAt)

	// One that could not look is a report, and no look.
	s.send(protocol.CheckIn{IntervalSeconds: 30, Problem: "no\x00rights"}).Expect(200)
	require.Equal(t, after.ObservedAt, s.cluster().ObservedAt)
	require.Equal(t, new("no rights"), s.cluster().Agent.Problem)
	s.checkIn()
	require.Equal(t, []api.Condition{api.ConditionDrifted}, s.cluster().Conditions)

	// What a run is changing is left to it, and so is a look that began before it ended.
	run := s.pasted(s.path + "/upgrade/sh")
	run.approve().Expect(200)
	s.facts.Seen[na] = plan.Observation{Status: "pending-upgrade", Version: "0.1.0"}
	require.False(t, s.checkIn().Again)
	run.end(1)
	require.True(t, apptest.Data[protocol.CheckedIn](s.send(s.request())).Again)
	require.NotContains(t, s.cluster().Conditions, api.ConditionUnhealthy)
	s.checkIn()
	require.Contains(t, s.cluster().Conditions, api.ConditionUnhealthy)
}

func TestAnAgentFallsSilent(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.Call("POST", "/webhooks", object{"url": "http://127.0.0.1:1/", "events": []string{"cluster.silent"}}).Expect(200)
	watch := &checkin.SilenceWatch{DB: s.DB}
	// after sweeps once the console has been up, and the agent quiet, for so long.
	after := func(up, quiet string) (silent bool) {
		t.Helper()
		s.execute("UPDATE agent_uptime SET since = now() - $1::interval, confirmed_at = now()", up)
		s.execute("UPDATE agent SET reported_at = now() - $1::interval", quiet)
		require.NoError(t, watch.Sweep(t.Context()))
		return len(s.listed("condition=silent")) > 0
	}
	s.checkIn()
	require.False(t, after("1h", "30m"), "this replica has only just started")
	require.False(t, after("1h", "80s"))
	require.False(t, after("5m", "1h"), "it may still be backing off")
	s.execute("UPDATE agent_uptime SET since = now() - interval '2h', confirmed_at = now() - interval '1m'")
	require.NoError(t, watch.Sweep(t.Context()))
	require.Empty(t, s.cluster().Conditions, "no replica was there for a minute")
	require.True(t, after("7m", "1h"))
	require.True(t, after("1h", "100s"))
	require.Equal(t, []api.Condition{api.ConditionSilent}, s.cluster().Conditions)
	require.Contains(t, s.Call("GET", "/fleet", nil).Body, `"silent":1`)
	require.Equal(t, "1", s.query("SELECT count(*) FROM webhook_delivery"))

	s.send(protocol.CheckIn{IntervalSeconds: 30, Busy: true}).Expect(200)
	require.Empty(t, s.listed("condition=silent"), "an agent in a run still reports")
	require.True(t, after("1h", "100s"))
	require.Equal(t, "2", s.query("SELECT count(*) FROM webhook_delivery"))

	seen := s.cluster().ObservedAt
	s.Call("DELETE", s.path+"/agent", nil).Expect(200)
	require.False(t, after("1h", "100s"))
	require.Nil(t, s.cluster().Agent)
	require.Equal(t, seen, s.cluster().ObservedAt)
	s.checkIn()
	s.Call("DELETE", "/keys/"+s.NewKey("agent", s.id).ID, nil).Expect(200)
	require.True(t, after("1h", "100s"), "that key was not the one in use")
	s.Call("DELETE", "/keys/"+s.key.ID, nil).Expect(200)
	require.False(t, after("1h", "100s"))
	require.Nil(t, s.cluster().Agent)
	s.Call("POST", "/keys", object{"name": "a", "role": "agent"}).Expect(422, "needs the clusterID")
}
