package rollout_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
)

func TestAReleaseGoesThroughItsStagesInOrder(t *testing.T) {
	t.Parallel()
	f := start(t, "a env=dev", "b env=prod", "c env=prod", "d env=prod", "other")
	f.listen()
	stages := f.stages("env=dev", "env")
	stages[1].MaxParallel, stages[1].Manual = 2, true

	r := f.roll(toNewer, stages)
	require.Equal(t, "other", r.Uncovered.String())
	require.Equal(t, 1, r.Stages[0].Count(rollout.Applying), "the first turn comes with the start")
	r.is("running a:applying b:waiting c:waiting d:waiting")
	f.requireAllHave(newerChart, "a")
	f.requireAllHave(olderChart, "b", "c", "d")

	f.apply("a")
	r.is("paused a:done b:waiting c:waiting d:waiting")
	require.True(t, r.get().AtGate())
	r.resume()
	r.is("running a:done b:applying c:applying d:waiting")

	r.pause()
	f.apply("c")
	r.is("paused a:done b:applying c:done d:waiting")
	r.resume()
	f.apply("b", "d")
	r.is("succeeded a:done b:done c:done d:done")

	f.requireAllHave(olderChart, "other")
	require.Equal(t, "rollout.paused rollout.paused rollout.succeeded", f.events())
	require.Equal(t, "start pause resume pause resume succeed", f.audited())
	_, err := f.service.Abort(t.Context(), admin, r.ID)
	require.True(t, refusal.Conflict.Is(err), err)
}

func TestAFailureHaltsUntilSomeoneResumes(t *testing.T) {
	t.Parallel()
	f := start(t, "a env=dev", "b env=dev", "c env=prod")
	f.listen()
	f.fail("a") // This is older than the rollout.
	stages := f.stages("env=dev", "")
	stages[1].Manual = true
	r := f.roll(toNewer, stages)
	r.is("running a:applying b:applying c:waiting")

	f.fail("a")
	r.is("halted a:failed b:applying c:waiting")
	require.Contains(t, r.get().Cause, fmt.Sprintf("Cluster a, in stage 1: Run %d failed", r.members(rollout.MemberFilter{})[0].FailedRun))
	f.fail("b")
	r.is("halted a:failed b:failed c:waiting")
	require.Equal(t, "rollout.halted", f.events())

	r.skip("b")
	r.is("halted a:failed b:skipped c:waiting")
	f.requireAllHave(olderChart, "b")
	r.resume()
	r.is("running a:applying b:skipped c:waiting")
	f.apply("a")
	r.is("paused a:done b:skipped c:waiting")

	// The stored status has the trouble by now, so only that can lead to a cluster that is done.
	f.observe("a", "Deployment/x has 0 of 1")
	f.Call("GET", "/fleet", nil).Expect(200)
	r.resume()
	r.is("halted a:failed b:skipped c:waiting")
	f.observe("a")
	r.resume()
	r.is("paused a:done b:skipped c:waiting")
	require.Equal(t, "start halt skip resume pause halt resume pause", f.audited())
}

func TestRetriesKeepToTheLimit(t *testing.T) {
	t.Parallel()
	f := start(t, "a env=dev", "b env=dev", "c env=prod", "d env=prod")
	stages := f.stages("env=dev", "env=prod")
	stages[0].MaxParallel, stages[1].MaxParallel = 1, 1
	r := f.roll(toNewer, stages)
	f.apply("a")
	r.is("running a:done b:applying c:waiting d:waiting")
	f.apply("b")
	r.is("running a:done b:done c:applying d:waiting")
	for _, name := range []string{"a", "b", "c"} {
		f.run(name, func(id int64, of cluster.Cluster, _ plan.Desired) {
			of.FinishChange(component.WA, id, olderChart, nil)
			of.Fail(component.WA, id)
		})
	}
	r.is("halted a:failed b:failed c:failed d:waiting")

	r.resume()
	r.is("running a:applying b:waiting c:waiting d:waiting")
	f.apply("a")
	r.is("running a:done b:applying c:waiting d:waiting")
	r.abort()
	f.requireAllHave(olderChart, "b", "c", "d")
}

func TestASoakMissesNoSpellOfIllHealth(t *testing.T) {
	t.Parallel()
	f := start(t, "a", "b")
	r := f.roll(toNewer, []rollout.Stage{{MaxParallel: 1, Soak: time.Hour}})
	f.apply("a")
	f.observe("b", "Deployment/x has 0 of 1") // That is no fault of a change that it has not had.
	r.is("running a:soaking b:waiting")

	f.observe("a", "Deployment/x has 0 of 1")
	f.observe("a")
	r.is("halted a:failed b:waiting")

	r.resume()
	r.is("running a:soaking b:waiting")
}

func TestAChannelDoesNotOfferAReleaseBeforeAClustersTurn(t *testing.T) {
	t.Parallel()
	f := start(t, "a env=dev", "b env=prod", "c env=prod")
	for _, name := range []string{"a", "b", "c"} {
		f.save(name, object{"targetRelease": nil})
	}
	f.apply("c")
	revision := f.column("SELECT revision FROM cluster WHERE name = 'b'")

	r := f.roll(toNewer, f.stages("env=dev", "env=prod"))
	f.requireAllHave(newerChart, "a", "c")
	f.requireAllHave(olderChart, "b")
	command := apptest.Data[string](f.Call("GET", f.path("b")+"/upgrade/sh", nil))
	require.Equal(t, olderChart, apptest.Exported(command, "CLOUDPILOT_WORKLOAD_AUTOSCALER_CHART_VERSION"))
	require.Equal(t, revision, f.column("SELECT revision FROM cluster WHERE name = 'b'"))

	r.abort()
	f.requireAllHave(olderChart, "a", "b")
	f.save("a", object{"targetRelease": "v" + newer})
	f.save("a", object{"targetRelease": nil})
	f.requireAllHave(newerChart, "a")

	r = f.roll(toNewer, f.stages(""))
	f.apply("a", "b")
	r.is("succeeded a:done b:done c:done")
	f.save("b", object{"targetRelease": nil})
	f.requireAllHave(newerChart, "b")
}

func TestAbortOfAReleaseSaysWhichClustersMoved(t *testing.T) {
	t.Parallel()
	f := start(t, "a", "b", "c", "d")
	r := f.roll(toNewer, []rollout.Stage{{MaxParallel: 3}})
	f.apply("a")
	f.save("c", object{"targetRelease": "0.8.0"})
	r.is("halted a:done b:applying c:failed d:waiting")

	r.abort()

	moved := r.members(rollout.MemberFilter{OnlyMoved: true})
	require.Len(t, moved, 1)
	require.Equal(t, []string{"a", older}, []string{moved[0].Name, *moved[0].Previous.TargetRelease})
	f.requireAllHave(newerChart, "a")
	f.requireAllHave(olderChart, "b", "d")
	f.requireAllHave("0.4.0", "c")
	r.is("aborted a:done b:applying c:failed d:waiting")
}

func TestATurnAsksAgainForItsOwnChangeAlone(t *testing.T) {
	t.Parallel()
	f := start(t, "a")
	hold := func() {
		f.run("a", func(id int64, of cluster.Cluster, _ plan.Desired) {
			of.SetPast(component.WA, plan.Past{Hold: plan.Hold{Run: id, Versions: []string{newerChart}, Inputs: []plan.Inputs{{}}}})
		})
	}
	hold()

	r := f.roll(toNewer, f.stages(""))
	r.is("running a:applying")
	require.Equal(t, "inputs run", f.column("SELECT jsonb_object_keys(states #> '{wa,past,hold}') FROM cluster ORDER BY 1"))

	hold()
	r.is("halted a:failed")
	require.Contains(t, r.get().Cause, "rolled back")
}

func TestClustersGoByTheLabelsThatTheyHaveAtTheirTurn(t *testing.T) {
	t.Parallel()
	f := start(t, "a env=dev", "b env=dev", "c env=dev", "d env=dev", "e env=prod")
	stages := f.stages("env=dev", "env=prod")
	stages[0].MaxParallel = 1
	r := f.roll(toNewer, stages)

	f.label("b", object{"env": "prod"})
	f.label("c", object{"env": nil})
	f.Call("DELETE", f.path("d"), nil).Expect(200)
	f.requireAllHave(olderChart, f.add("new env=dev"))
	r.is("running a:applying new:waiting b:waiting e:waiting")
	f.apply("a")

	r.is("running a:done new:applying b:waiting e:waiting")
	require.Contains(t, r.members(rollout.MemberFilter{})[1].Note, "No autoscaler is known")
	f.requireAllHave(olderChart, "b", "c")
}

func TestAClusterThatWasRefusedItsTurnIsNotBoundByTheRollout(t *testing.T) {
	t.Parallel()
	f := start(t, "a env=dev", "b env=prod")
	stages := f.stages("env=dev", "env=prod")
	stages[1].Manual = true
	r := f.roll(toNewer, stages)
	f.apply("a")
	r.is("paused a:done b:waiting")
	f.Call("PUT", "/approval-rules/production", object{"selector": "env=prod"}).Expect(200)
	r.resume()
	r.is("halted a:done b:failed")

	stopsAgent, err := run.HaltedRollout(t.Context(), f.DB.Queries, f.ids["b"])
	require.NoError(t, err)
	assert.Empty(t, stopsAgent)

	f.Call("DELETE", "/approval-rules/production", nil).Expect(200)
	f.label("b", object{"env": "lab"})
	r.resume()
	r.is("succeeded a:done")
	f.requireAllHave(olderChart, "b")
}

func TestAClusterThatConnectsWaitsForItsTurn(t *testing.T) {
	t.Parallel()
	f := start(t, "a")
	r := f.roll(toNewer, []rollout.Stage{{MaxParallel: 1}})
	clusters := cluster.NewStore(f.DB, f.service.Sets)
	clusters.OnPlaced = f.service.Place

	record := cluster.Record{Name: "new", Provider: "universal"}
	connected, err := clusters.Connect(t.Context(), admin, record, uuid.NewString(), nil, nil)

	require.NoError(t, err)
	f.ids["new"] = connected.ID
	r.is("running a:applying new:waiting")
	f.requireAllHave(olderChart, "new")
}

func TestReplicasThatOverlapNeverPassTheLimit(t *testing.T) {
	t.Parallel()
	const limit = 3
	var names []string
	for i := range 12 {
		names = append(names, fmt.Sprint("c", i))
	}
	f := start(t, names...)
	r := f.roll(toNewer, []rollout.Stage{{MaxParallel: limit}})
	replicas, random := []*rollout.Service{f.service, f.replica()}, rand.New(rand.NewPCG(1, 2)) //nolint:gosec // It is seeded.

	for !r.get().Ended() {
		var working sync.WaitGroup
		for _, replica := range slices.Repeat(replicas, 2) {
			working.Go(func() { assert.NoError(t, replica.Advance(t.Context(), r.ID)) })
		}
		changing := strings.Fields(f.column(`SELECT name FROM cluster
			WHERE settings->>'targetRelease' = '` + newer + `' AND installed->'wa'->>'version' <> '` + newerChart + `' ORDER BY name`))
		require.LessOrEqual(t, len(changing), limit)
		f.apply(changing[:random.IntN(len(changing)+1)]...)
		working.Wait()
	}

	require.Equal(t, "2", f.column("SELECT DISTINCT revision FROM cluster"), "each had one turn")
	require.Equal(t, "start succeed", f.audited())
}
