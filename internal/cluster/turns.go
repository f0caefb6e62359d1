package cluster

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const (
	// maxRunningChecks bounds their memory on a machine with many cores.
	maxRunningChecks = 4
	maxWaitingChecks = 64
)

// patience says whether a check may be refused for load. A save's never is.
type patience bool

const (
	patient   patience = true
	impatient patience = false
)

var errBusy = refusal.Busy.Errorf("Too many checks are waiting. Try again in a moment.")

// turns lets checks use half of the cores at most, so that they cannot starve commands and runs.
type turns struct {
	running chan struct{}
	// admitted holds the impatient checks that run or are next. The rest wait outside it, so a save is never behind them.
	admitted chan struct{}
	waiting  atomic.Int32
}

func newTurns() *turns {
	size := min(max(runtime.GOMAXPROCS(0)/2, 1), maxRunningChecks)
	return &turns{running: make(chan struct{}, size), admitted: make(chan struct{}, size)}
}

func (t *turns) take(ctx context.Context, waits patience) (done func(), err error) {
	if waits == patient {
		if !enter(ctx, t.running) {
			return nil, ctx.Err()
		}
		return func() { <-t.running }, nil
	}
	defer t.waiting.Add(-1)
	if t.waiting.Add(1) > maxWaitingChecks || !enter(ctx, t.admitted) {
		return nil, errBusy
	}
	if !enter(ctx, t.running) {
		<-t.admitted
		return nil, errBusy
	}
	return func() { <-t.running; <-t.admitted }, nil
}

// enter waits for a place, and reports whether it got one before the context ended.
func enter(ctx context.Context, places chan<- struct{}) bool {
	select {
	case places <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}
