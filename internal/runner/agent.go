package runner

import (
	"context"
	"errors"
	"net/http"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// consoleFault is the failure of a call that the console did not refuse. It says nothing of the change.
type consoleFault struct{ error }

func (f consoleFault) Unwrap() error { return f.error }

func blameConsole(err error) error {
	refused, ok := errors.AsType[refusedError](err)
	if err == nil || ok && refused.status < http.StatusInternalServerError {
		return err
	}
	return consoleFault{err}
}

// isCutShort reports whether a run was stopped by something other than its change.
func isCutShort(ctx context.Context, err error) bool {
	_, interrupted := errors.AsType[Interrupt](context.Cause(ctx))
	// A change that has been rolled back has failed, whatever has happened since.
	return err != nil && !errors.Is(err, errReported) && (interrupted || errors.As(err, &consoleFault{}))
}

// endForAgent ends an agent's run. One that was cut short gets no end in its journal, like one that was killed, so
// the console gives the work out again.
func (r *runner) endForAgent(ctx context.Context, err error) Outcome {
	outcome := Outcome{CutShort: isCutShort(ctx, err)}
	if outcome.CutShort {
		r.out.Warn("The run was cut short, and the agent's next run finishes it: %v", cause(ctx, err))
		r.out.Record(protocol.Event{Type: protocol.Released})
		return outcome
	}
	if err != nil {
		if outcome.Status = 1; !errors.Is(err, errReported) {
			outcome.Status = r.statusOf(ctx, err)
		}
		r.leaveAfterFailure(ctx, err)
	}
	r.recordResult(ctx)
	r.out.Record(protocol.Event{Type: protocol.End, Number: outcome.Status})
	return outcome
}

func cause(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// RunForAgent is Run for an agent. It prints nothing, since findings and diffs may quote values, and gives log each
// event that the console is sent. The caller has to deliver the Report, which is nil if no run was started.
func RunForAgent(ctx context.Context, config Config, log func(protocol.Event)) (Outcome, *Report) {
	r := &runner{Config: config, out: newJournalOutput(log), forAgent: true}
	var err error
	if r.console, err = newConsole(config, r.out); err == nil {
		err = r.start(ctx)
	}
	if err != nil {
		r.out.Warn("No run was started. %v", cause(ctx, err))
		return Outcome{CutShort: true}, nil
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	r.console.begin(r.started, abort)
	stopHeartbeat := r.console.startHeartbeat(context.WithoutCancel(ctx))
	defer stopHeartbeat()
	err = r.unlessTakenOver(ctx, r.install(ctx))
	r.background.Wait()
	return r.endForAgent(ctx, err), &Report{r.console}
}

// Report is the whole journal of a run that is over.
type Report struct{ console *console }

// Deliver makes one attempt. Repeating it does no harm.
func (r *Report) Deliver(ctx context.Context) error {
	err := r.console.report(ctx)
	if err == nil || !errors.As(blameConsole(err), &consoleFault{}) {
		r.console.client.CloseIdleConnections()
		return nil // A refusal would be the same next time.
	}
	return err
}
