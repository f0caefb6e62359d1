package rollout

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWhatASightMakesOfACluster(t *testing.T) {
	t.Parallel()
	const soak, afterRun = 10 * time.Minute, 7
	now := time.Now()
	ago := func(minutes time.Duration) time.Time { return now.Add(-minutes * time.Minute) }
	sick := []string{"Workload Autoscaler"}
	for name, test := range map[string]struct {
		state        State
		readyFor     time.Duration
		wasUnhealthy bool
		lost         bool
		seen         sight
		want         State
		note         string
	}{
		"NotApplied":          {state: Applying, seen: sight{obstacle: "It has no agent."}, want: Applying, note: "no agent"},
		"AppliedBeginsASoak":  {state: Applying, seen: sight{applied: true}, want: Soaking},
		"SoakIsNotOver":       {state: Soaking, readyFor: 9, seen: sight{applied: true}, want: Soaking},
		"SoakEndsWithNoAgent": {state: Soaking, readyFor: 11, seen: sight{applied: true}, want: Done},
		"ItsAgentWaits":       {state: Applying, seen: sight{agentWaits: "Hand edits.", lookedAt: ago(1)}, want: Applying, note: "Hand"},
		"ItsAgentWaitedBeforeItsTurn": {
			state: Applying, seen: sight{agentWaits: "Hand edits.", lookedAt: ago(61)}, want: Applying, note: "will apply",
		},
		"SoakWaitsForAReport": {
			state: Soaking, readyFor: 12, seen: sight{applied: true, watched: true, lookedAt: ago(3)},
			want: Soaking, note: "yet to report",
		},
		"SoakWithASilentAgent": {
			state: Soaking, readyFor: 12, seen: sight{applied: true, watched: true, silent: true}, want: Soaking, note: "is silent",
		},
		"SoakEndsWithAReport": {
			state: Soaking, readyFor: 12, seen: sight{applied: true, watched: true, lookedAt: ago(1)}, want: Done,
		},
		"SoakStartsOverIfItLosesTheChange": {state: Soaking, readyFor: 11, want: Applying},
		"FailedRun":                        {state: Applying, seen: sight{failedRun: 8}, want: Failed, note: "Run 8"},
		"FailedRunAfterItWasDone":          {state: Done, seen: sight{applied: true, failedRun: 8}, want: Failed},
		"FailedRunBeforeItsTurn":           {state: Applying, seen: sight{failedRun: afterRun}, want: Applying},
		"UnhealthyOnceApplied": {
			state: Applying, wasUnhealthy: true, seen: sight{applied: true, unhealthy: sick, lookedAt: ago(1)},
			want: Failed, note: "Workload Autoscaler",
		},
		"TurnsUnhealthyBeforeItIsApplied": {state: Applying, seen: sight{unhealthy: sick, lookedAt: ago(1)}, want: Failed},
		"TurnsUnhealthyAfterItWasDone": {
			state: Done, seen: sight{applied: true, unhealthy: sick, lookedAt: ago(1)}, want: Failed,
		},
		"WasUnhealthyAllAlong": {
			state: Applying, wasUnhealthy: true, seen: sight{unhealthy: sick, lookedAt: ago(1)}, want: Applying,
		},
		"UnhealthyInALookBeforeTheRetry": {
			state: Applying, seen: sight{applied: true, unhealthy: sick, lookedAt: ago(61)}, want: Applying, note: "look again",
		},
		"UnhealthyInTheMiddleOfARun": {
			state: Applying, seen: sight{unhealthy: sick, lookedAt: ago(1), holdingRun: 8}, want: Applying, note: "Run 8",
		},
		"AppliedByARunThatHasNotEnded": {state: Applying, seen: sight{applied: true, holdingRun: 8}, want: Applying},
		"UnhealthyForATimeInItsSoak": {
			state: Soaking, readyFor: 11, seen: sight{applied: true, unhealthyAt: ago(5)}, want: Failed, note: "for a time",
		},
		"UnhealthyBeforeItsSoak":     {state: Soaking, readyFor: 11, seen: sight{applied: true, unhealthyAt: ago(12)}, want: Done},
		"RolledBack":                 {state: Done, seen: sight{rolledBack: true}, want: Failed, note: "rolled back"},
		"GivenAnotherTarget":         {state: Applying, lost: true, want: Failed, note: "someone else"},
		"GivenAnotherTargetOnceDone": {state: Done, lost: true, want: Done},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			member := Member{
				State: test.state, TurnAt: new(ago(60)), afterRun: afterRun, Previous: &Previous{Unhealthy: test.wasUnhealthy},
			}
			if test.state != Applying {
				member.ReadyAt = new(ago(test.readyFor))
			}
			test.seen.given = !test.lost

			judged := member.judged(test.seen, soak, now)

			require.Equal(t, test.want, judged.State)
			require.Contains(t, judged.Note, test.note)
			require.Equal(t, test.want == Soaking || test.want == Done, judged.ReadyAt != nil)
		})
	}
}

func TestALargeStageIsLookedAtLessOften(t *testing.T) {
	t.Parallel()
	require.Equal(t, []time.Duration{time.Second, 3 * time.Second, 40 * time.Second},
		[]time.Duration{period(Running, 499), period(Halted, 0), period(Running, MaxClusters)})
}

func TestWhichTurnsAreDue(t *testing.T) {
	t.Parallel()
	type counts = map[State]int
	for name, test := range map[string]struct {
		earlier, own counts
		limit, turns int
		inEarlier    bool
		complete     bool
	}{
		"AllWithNoLimit":             {own: counts{Waiting: 9, Applying: 4}, turns: 9},
		"UpToTheLimit":               {own: counts{Waiting: 9, Applying: 1, Done: 5, Skipped: 1}, limit: 3, turns: 2},
		"ASoakHoldsAPlace":           {own: counts{Waiting: 9, Soaking: 2}, limit: 2},
		"RetriesPastTheLimit":        {own: counts{Waiting: 9, Applying: 3}, limit: 2},
		"TheLastIsStillSoaking":      {own: counts{Soaking: 1, Done: 3}},
		"AllDoneOrSkipped":           {own: counts{Skipped: 1, Done: 3}, complete: true},
		"AnEarlierOneIsRetried":      {earlier: counts{Applying: 1}, own: counts{Waiting: 2}, inEarlier: true},
		"AnEarlierOneWaitsForARetry": {earlier: counts{Waiting: 1}, own: counts{Waiting: 2}, turns: 1, inEarlier: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rollout := Rollout{Current: 1, Stages: []StageProgress{{Counts: test.earlier}, {Stage{MaxParallel: test.limit}, test.own}}}
			stage, turns, complete := rollout.due()
			require.Equal(t, test.inEarlier, stage == 0)
			require.Equal(t, test.turns, turns)
			require.Equal(t, test.complete, complete)
		})
	}
}
