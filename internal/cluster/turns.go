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

// turns lets checks use half of the cores at most, so that they cannot starve commands and runs.
type turns struct {
	running chan struct{}
	waiting atomic.Int32
}

func newTurns() *turns {
	return &turns{running: make(chan struct{}, min(max(runtime.GOMAXPROCS(0)/2, 1), maxRunningChecks))}
}

func (t *turns) take(ctx context.Context, waits patience) (done func(), err error) {
	if waits == impatient {
		defer t.waiting.Add(-1)
		if t.waiting.Add(1) > maxWaitingChecks {
			return nil, refusal.Busy.Errorf("Too many checks are waiting. Try again in a moment.")
		}
	}
	select {
	case t.running <- struct{}{}:
		return func() { <-t.running }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
