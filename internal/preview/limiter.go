package preview

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const (
	// maxRunningChecks bounds their memory on a machine with many cores.
	maxRunningChecks = 4
	maxWaitingChecks = 64
	// quickTime is how long a check may keep others waiting. A usual one takes a twentieth of it.
	quickTime = 250 * time.Millisecond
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

// limiter keeps checks from starving commands and runs, and one cluster's checks from holding up another's.
type limiter struct {
	// quick has places for half of the cores. A check that needs longer starts again in slow, which has as many.
	quick, slow semaphore
	// admitted holds the drafts that are running or are next. The others wait for it first, so a save never queues behind them.
	admitted semaphore
	waiting  atomic.Int32

	mutex sync.Mutex
	// queues lets each cluster have one draft and one save under way, however many it is sent.
	queues map[queueKey]*queue
}

type queueKey struct {
	cluster  uuid.UUID
	priority Priority
}

type queue struct {
	semaphore
	members int
}

func newLimiter(size int) *limiter {
	return &limiter{quick: make(semaphore, size), slow: make(semaphore, size), admitted: make(semaphore, size), queues: map[queueKey]*queue{}}
}

func usualSize() int { return min(max(runtime.GOMAXPROCS(0)/2, 1), maxRunningChecks) }

// run calls check when there is room for it.
// If the context that it is given runs out, it is called once more, with the caller's own.
func (l *limiter) run(ctx context.Context, cluster uuid.UUID, priority Priority, check func(context.Context) error) error {
	own, leave := l.join(queueKey{cluster, priority})
	defer leave()
	if err := l.wait(ctx, priority, own); err != nil {
		return err
	}
	defer own.release()
	if finished, err := l.runQuick(ctx, priority, check); finished || err != nil {
		return err
	}
	if err := l.wait(ctx, priority, l.slow); err != nil {
		return err
	}
	defer l.slow.release()
	if err := check(ctx); err != nil {
		return err
	}
	return ctx.Err()
}

func (l *limiter) runQuick(ctx context.Context, priority Priority, check func(context.Context) error) (finished bool, err error) {
	if priority == Draft {
		if err := l.wait(ctx, priority, l.admitted); err != nil {
			return false, err
		}
		defer l.admitted.release()
	}
	if err := l.wait(ctx, priority, l.quick); err != nil {
		return false, err
	}
	release := sync.OnceFunc(l.quick.release)
	defer release()
	short, cancel := context.WithTimeout(ctx, quickTime)
	defer cancel()
	// The place is free on time, even if one long call keeps the check from noticing.
	context.AfterFunc(short, release)
	if err := check(short); err != nil {
		return false, err
	}
	return short.Err() == nil, ctx.Err()
}

// wait takes a place. A draft gives up if too many are waiting.
func (l *limiter) wait(ctx context.Context, priority Priority, places semaphore) error {
	select {
	case places <- struct{}{}:
		return nil
	default:
	}
	if priority == Draft {
		defer l.waiting.Add(-1)
		if l.waiting.Add(1) > maxWaitingChecks {
			return errBusy
		}
	}
	select {
	case places <- struct{}{}:
		return nil
	case <-ctx.Done():
		if priority == Draft {
			return errBusy
		}
		return ctx.Err()
	}
}

func (l *limiter) join(key queueKey) (own semaphore, leave func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.queues[key] == nil {
		l.queues[key] = &queue{semaphore: make(semaphore, 1)}
	}
	joined := l.queues[key]
	joined.members++
	return joined.semaphore, func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if joined.members--; joined.members == 0 {
			delete(l.queues, key)
		}
	}
}

// semaphore holds one item for each place that is taken.
type semaphore chan struct{}

func (s semaphore) release() { <-s }
