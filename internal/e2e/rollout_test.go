package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
)

// borrowingTwo lets one test at a time ask for two control planes, so that none holds one and waits for ever.
var borrowingTwo sync.Mutex

// devAndProd returns two clusters of one console. Each runs the Node Autoscaler of release 0.8.1, with autoApply.
func devAndProd(t *testing.T, config apptest.Config) (dev, prod *scene) {
	t.Helper()
	func() {
		borrowingTwo.Lock()
		defer borrowingTwo.Unlock()
		dev, prod = newScene(t, setup{console: config}), newScene(t, setup{})
	}()
	prod.console = dev.console
	for name, s := range map[string]*scene{"dev": dev, "prod": prod} {
		s.id = s.console.AddCluster("aws", name)
		s.label(object{"env": name})
		s.save(object{"targetRelease": "0.8.1", "autoApply": true})
	}
	first, second := dev.start(dev.command(installNA)), prod.start(prod.command(installNA))
	first.wait().succeeds()
	second.wait().succeeds()
	return dev, prod
}

// rolling is a rollout, as its API shows it.
type rolling struct {
	s    *scene
	path string
}

func (s *scene) rollOut(change object, stages ...object) (rolling, api.StartedRollout) {
	s.tb.Helper()
	started := apptest.Data[api.StartedRollout](s.console.Call(http.MethodPost, "/rollouts", object{"change": change, "stages": stages}))
	return rolling{s, fmt.Sprint("/rollouts/", started.ID)}, started
}

func (r rolling) steer(verb string) {
	r.s.console.Call(http.MethodPost, r.path+"/"+verb, nil).Expect(http.StatusOK)
}

// await returns the rollout once its status and its clusters' states read like "running dev:done prod:waiting".
func (r rolling) await(wanted string) (found api.Rollout) {
	r.s.tb.Helper()
	last := ""
	r.s.pollUntil("the rollout is "+wanted, func() bool {
		reply := r.s.console.Call(http.MethodGet, r.path, nil)
		if reply.Status != http.StatusOK {
			return false // The console or its database is on its way back.
		}
		found = apptest.Data[api.Rollout](reply)
		now := string(found.Status)
		for _, member := range clustersOf(found) {
			now += " " + member.ClusterName + ":" + string(member.State)
		}
		if now != last {
			r.s.tb.Log(reply.Body)
		}
		require.False(r.s.tb, now != wanted && now != last && last != "" && found.Status == api.RolloutStatusHalted, reply.Body)
		last = now
		return now == wanted
	})
	return found
}

func clustersOf(rollout api.Rollout) (clusters []api.RolloutCluster) {
	for _, stage := range rollout.Stages {
		if stage.Clusters != nil {
			clusters = append(clusters, *stage.Clusters...)
		}
	}
	slices.SortFunc(clusters, func(a, b api.RolloutCluster) int { return strings.Compare(a.ClusterName, b.ClusterName) })
	return clusters
}

// inbox is a webhook's receiver. It keeps each event's type once, however often the event is sent.
type inbox struct {
	s      *scene
	mu     sync.Mutex
	types  map[string]string
	bodies string
}

func (s *scene) listenFor(events ...string) *inbox {
	box := &inbox{s: s, types: map[string]string{}}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var event struct{ Type string }
		if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &event) == nil {
			box.mu.Lock()
			defer box.mu.Unlock()
			box.types[r.Header.Get("Webhook-Id")], box.bodies = event.Type, box.bodies+string(body)
		}
	}))
	s.tb.Cleanup(receiver.Close)
	s.console.Call(http.MethodPost, "/webhooks", object{"url": receiver.URL, "events": events}).Expect(http.StatusOK)
	return box
}

// await returns the bodies of these events, and requires that there were no others.
func (i *inbox) await(wanted ...string) (bodies string) {
	i.s.tb.Helper()
	var got []string
	i.s.pollUntil(fmt.Sprint("the webhook has ", wanted), func() bool {
		i.mu.Lock()
		defer i.mu.Unlock()
		got, bodies = slices.Collect(maps.Values(i.types)), i.bodies
		return len(got) >= len(wanted)
	})
	require.ElementsMatch(i.s.tb, wanted, got)
	return bodies
}

// agentsRuns leaves out the install.
func (s *scene) agentsRuns() []string { return s.runOutcomes()[1:] }

func TestAgentsTakeTwoClustersThroughAGoodRolloutAndABadOne(t *testing.T) {
	t.Parallel()
	dev, prod := devAndProd(t, apptest.Config{})
	dev.console.RunBackground()
	events := dev.listenFor("rollout.paused", "rollout.halted", "rollout.succeeded", "run.failed")
	dev.installAgent(mayApply).start("CLOUDPILOT_TIMEOUT=8")
	prodAgent := prod.installAgent(readOnly)
	reading := prodAgent.start()
	for _, s := range []*scene{dev, prod} {
		s.pollUntil("its agent has reported", func() bool { return s.record().Agent != nil })
	}

	good, started := dev.rollOut(object{"targetRelease": "0.9.0"},
		object{"selector": "env=dev", "soak": "1s"}, object{"selector": "env=prod", "manual": true})
	require.Len(t, started.Unattended, 1)
	require.Equal(t, "prod", started.Unattended[0].ClusterName)
	prod.unchangedBy(func() {
		good.await("paused dev:done prod:waiting")
		prod.requireConditions()
		good.steer("resume")
		reading.awaitLog("may only read")
	})
	reading.stop()
	prodAgent.upgrade(mayApply)
	prodAgent.start()
	good.await("succeeded dev:done prod:done")
	for _, s := range []*scene{dev, prod} {
		require.Equal(t, []string{"aws-optimizer-0.18.1 superseded", "aws-optimizer-0.19.0 deployed"}, s.history(naRelease))
	}

	dev.failPodsWith("debug", lab.CrashLoopBackOff)
	prod.unchangedBy(func() {
		bad, _ := dev.rollOut(object{"valueSet": object{"name": "logs", "selector": "env", "naValues": "logLevel: debug"}},
			object{"selector": "env=dev"}, object{"selector": "env=prod", "manual": true})
		halted := bad.await("halted dev:failed prod:waiting")
		require.Contains(t, *halted.Cause, fmt.Sprintf("Run %d failed", dev.runs()[0].ID))
		require.Nil(t, dev.values(naRelease)["logLevel"], "the run has rolled back")
		require.Empty(t, prod.record().ValueSets)

		// The fault was the cluster's, and is mended.
		dev.cluster.SetOutcome(nil)
		bad.steer("resume")
		bad.await("paused dev:done prod:waiting")
		bad.steer("abort")
	})
	dev.pollUntil("the agent has taken the set back", func() bool { return len(dev.agentsRuns()) == 4 && dev.runs()[0].FinishedAt != nil })

	require.Nil(t, dev.values(naRelease)["logLevel"])
	require.Equal(t, []string{"auto-apply succeeded", "auto-apply failed", "auto-apply succeeded", "auto-apply succeeded"}, dev.agentsRuns())
	require.Equal(t, []string{"auto-apply succeeded"}, prod.agentsRuns())
	bodies := events.await("rollout.paused", "rollout.succeeded", "run.failed", "rollout.halted", "rollout.paused")
	require.NotContains(t, bodies, "debug")
}
