package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// permitLife is shorter than the ten seconds for which another run watches a silent one before it takes over, and
// longer than a report may take.
const permitLife = 8 * time.Second

// permit is what the console has last said of a run's right to go on. Only the console's word ends it, and never an outage.
type permit struct {
	mu sync.Mutex
	// asked is when the last report that has ended was begun, by the wall clock, which also runs while a machine sleeps.
	asked time.Time
	// revoked lets the run end its step. takenOver lets it write nothing more.
	revoked, takenOver error
	// abort ends the run's work.
	abort context.CancelCauseFunc
}

// takenOverError is the cause with which a run ends that has lost its releases.
type takenOverError struct{ by int64 }

func (e takenOverError) Error() string {
	return fmt.Sprintf("Run %d has taken over while this run was silent, so this one changes nothing more.", e.by)
}

func (p *permit) update(began time.Time, reply protocol.Progressed, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if began.After(p.asked) {
		p.asked = began
	}
	if reply.Revoked {
		p.revoked = errors.New("The key that asked for this command was revoked, so the run starts no further step.")
	}
	if isUnauthorized(err) {
		p.revoked = fmt.Errorf("The run starts no further step. %w", err)
	}
	if reply.TakenOverBy != 0 {
		p.takenOver = takenOverError{reply.TakenOverBy}
		if p.abort != nil {
			p.abort(p.takenOver)
		}
	}
}

func (p *permit) read() (age time.Duration, revoked, takenOver error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return wallClock().Sub(p.asked), p.revoked, p.takenOver
}

func wallClock() time.Time { return time.Now().Round(0) }

// checkLock fails if the run has been taken over. After a silence long enough for that, it asks the console first.
func (c *console) checkLock(ctx context.Context) error {
	for {
		age, _, takenOver := c.permit.read()
		if takenOver != nil || age < permitLife || ctx.Err() != nil {
			return takenOver
		}
		_ = c.report(ctx) // An outage stops no run.
	}
}

// unlessTakenOver returns why a run's work has failed, or nil. What a run meets on waking, such as a timeout, may only
// be the sign of a takeover that its heartbeat has yet to hear of.
func (r *runner) unlessTakenOver(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(r.console.checkLock(ctx), err)
}

// mayGoOn reports before a step, and returns why the run must not start it.
func (r *runner) mayGoOn(ctx context.Context) error {
	r.consoleIsAway = r.console.report(ctx) != nil
	_, revoked, takenOver := r.console.permit.read()
	return errors.Join(takenOver, revoked, ctx.Err())
}

// beginChange is mayGoOn for a step that changes a release. The console then knows of it, even if the run is killed.
func (r *runner) beginChange(ctx context.Context, number int, of *release) error {
	r.out.Record(protocol.Event{Type: protocol.Changing, Number: number})
	err := r.mayGoOn(ctx)
	if err == nil && r.consoleIsAway {
		// With no console to ask, the release itself shows whether another run has been there.
		if newest, errRead := of.newestRevision(); errRead == nil && newest.Number != of.newest {
			err = fmt.Errorf("Release %s has been changed by someone else since this run checked it. Run the command again.", of.Name)
		}
	}
	if err != nil {
		r.cancelChange(number, of)
		return err
	}
	of.changed, of.unfinished, of.result = true, true, nil
	return nil
}

// finishChange journals that a step is applied, unless the run was taken over: what it has waited for is then another's work.
func (r *runner) finishChange(ctx context.Context, number int, of *release) error {
	if err := r.console.checkLock(ctx); err != nil {
		return err
	}
	r.out.Record(protocol.Event{Type: protocol.Applied, Number: number})
	of.unfinished, of.watched.Baseline = false, 0
	return nil
}

// cancelChange journals that a step has left its release as it was.
func (r *runner) cancelChange(number int, of *release) {
	r.out.Record(protocol.Event{Type: protocol.Undone, Number: number})
	of.unfinished = false
}
