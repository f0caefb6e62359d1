package preview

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

// Priority says whether a check may be refused for load.
type Priority int

const (
	// Draft is for a check that someone can ask for again. It is refused when too many are waiting.
	Draft Priority = iota
	// Save goes before the waiting drafts, and is never refused for load.
	Save
)

var errBusy = refusal.Busy.Errorf("Too many checks are waiting. Try again in a moment.")

// limiter lets checks use half of the cores at most, so that they cannot starve commands and runs.
type limiter struct {
	running chan struct{}
	// admitted holds the drafts that are running or are next. The others wait for it first, so a save never queues behind them.
	admitted chan struct{}
	waiting  atomic.Int32
}

func newLimiter() *limiter {
	size := min(max(runtime.GOMAXPROCS(0)/2, 1), maxRunningChecks)
	return &limiter{running: make(chan struct{}, size), admitted: make(chan struct{}, size)}
}

func (l *limiter) acquire(ctx context.Context, priority Priority) (release func(), err error) {
	if priority == Save {
		if !enter(ctx, l.running) {
			return nil, ctx.Err()
		}
		return func() { <-l.running }, nil
	}
	defer l.waiting.Add(-1)
	if l.waiting.Add(1) > maxWaitingChecks || !enter(ctx, l.admitted) {
		return nil, errBusy
	}
	if !enter(ctx, l.running) {
		<-l.admitted
		return nil, errBusy
	}
	return func() { <-l.running; <-l.admitted }, nil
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
