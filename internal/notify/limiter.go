package notify

import (
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/jobs"
)

const (
	// share is how many requests a replica has open to one webhook.
	share = 4
	// MaxWebhooks leaves workers free even if every receiver hangs.
	MaxWebhooks = jobs.WebhookWorkers / (share + 1)
	// patience is how long after a webhook's latest request began its other jobs still wait for a place. So a quick
	// receiver gets a burst without pauses, and one that hangs keeps no worker waiting.
	patience = 250 * time.Millisecond
)

// limiter keeps each webhook to its share of the workers. Its zero value is ready.
type limiter struct {
	mutex     sync.Mutex
	byWebhook map[uuid.UUID]*places
}

type places struct {
	taken     chan struct{}
	lastTaken time.Time
	// users counts the jobs that hold a place or wait for one.
	users int
}

// acquire takes one of a webhook's places, unless none is free soon.
func (l *limiter) acquire(webhook uuid.UUID) (release func(), ok bool) {
	own, wait := l.join(webhook)
	if !own.take(wait) {
		l.leave(webhook)
		return nil, false
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	own.lastTaken = time.Now()
	return func() { <-own.taken; l.leave(webhook) }, true
}

func (l *limiter) join(webhook uuid.UUID) (own *places, wait time.Duration) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.byWebhook == nil {
		l.byWebhook = map[uuid.UUID]*places{}
	}
	if own = l.byWebhook[webhook]; own == nil {
		own = &places{taken: make(chan struct{}, share), lastTaken: time.Now()}
		l.byWebhook[webhook] = own
	}
	own.users++
	return own, patience - time.Since(own.lastTaken)
}

func (l *limiter) leave(webhook uuid.UUID) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	own := l.byWebhook[webhook]
	if own.users--; own.users == 0 {
		delete(l.byWebhook, webhook)
	}
}

func (p *places) take(wait time.Duration) bool {
	// A free place comes first, since a select with both ready would choose at random.
	select {
	case p.taken <- struct{}{}:
		return true
	default:
	}
	select {
	case p.taken <- struct{}{}:
		return true
	case <-time.After(wait):
		return false
	}
}
