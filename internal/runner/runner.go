// Package runner does a run: it observes the cluster, asks the console for a plan, checks every step, applies
// them, waits, and reports. It runs on the user's machine, and imports no database code.
package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// Config says what to run.
type Config struct {
	Kind plan.Kind
	// Variables are the command's environment, after Pre Run and its exports.
	Variables map[string]string
	// References fill the ${env:NAME} of stored values before Variables do, and configure nothing.
	References     map[string]string
	Stdout, Stderr io.Writer
	// Dir is the private folder of the command's shell. It is empty if there is no shell, and so no Post Run.
	Dir string
}

func (c Config) getenv(name string) string { return c.Variables[name] }

// only returns those of the named variables that are set.
func (c Config) only(names []string) protocol.Variables {
	chosen := protocol.Variables{}
	for _, name := range names {
		if value := c.Variables[name]; value != "" {
			chosen[name] = value
		}
	}
	return chosen
}

// Outcome is how a run ended.
type Outcome struct {
	// Status is the exit status.
	Status int
	// WouldChange is what a plan found.
	WouldChange bool
	// CutShort means that an agent's run neither succeeded nor failed.
	CutShort bool
}

// runner holds one run while it lasts.
type runner struct {
	Config
	out     *output
	console *console
	started protocol.Started

	cluster     *kube.Cluster
	releases    map[component.Name]*release
	facts       plan.Facts
	nodes       nodeList
	references  map[component.Name]referenceTexts
	background  sync.WaitGroup
	wouldChange bool
	// forAgent means that the run is an agent's.
	forAgent bool
	// watching means that this is a Watcher's, which keeps the histories and asks for no dry run.
	watching  bool
	histories historyCache

	// consoleIsAway means that the report before the current step got no answer.
	consoleIsAway bool
	// madeNamespaces were made by the preflight, and staying says what a run that failed has changed for good.
	madeNamespaces, staying []string
}

// errReported ends a run whose cause of failure has been printed.
var errReported = errors.New("the run failed")

// Run does what a command is for, and reports it to the console. To interrupt it, end ctx with an Interrupt as the cause.
func Run(ctx context.Context, config Config) Outcome {
	r := &runner{Config: config, out: newOutput(config.Stdout, config.Stderr)}
	var err error
	if r.console, err = newConsole(config, r.out); err != nil {
		return Outcome{Status: r.statusOf(ctx, err)}
	}
	switch config.Kind {
	case plan.Connect:
		return Outcome{Status: r.statusOf(ctx, r.connect(ctx))}
	case plan.Exchange:
		return Outcome{Status: r.statusOf(ctx, r.exchange(ctx))}
	default:
		return Outcome{Status: r.recorded(ctx), WouldChange: r.wouldChange}
	}
}

// recorded starts a run at the console, does its work, and reports how it ended.
func (r *runner) recorded(ctx context.Context) (status int) {
	if err := r.start(ctx); err != nil {
		return r.statusOf(ctx, err)
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	r.console.begin(r.started, abort)

	// An interrupted run is still alive until it has stopped changing the cluster.
	reporting := context.WithoutCancel(ctx)
	stopHeartbeat := r.console.startHeartbeat(reporting)
	err := r.work(ctx)
	if err == nil && r.hasPostRun() {
		err = r.mayGoOn(ctx)
	}
	err = r.unlessTakenOver(ctx, err)
	if status = r.statusOf(ctx, err); status != 0 {
		r.leaveAfterFailure(ctx, err)
	}
	r.recordResult(ctx)
	r.background.Wait()
	stopHeartbeat()

	if status == 0 && r.hasPostRun() {
		err := r.handOverToPostRun(reporting)
		if err == nil {
			return 0
		}
		status = r.statusOf(ctx, fmt.Errorf("Post Run could not be started. The charts were applied. %w", err))
	}
	r.console.finish(reporting, status)
	return status
}

func (r *runner) start(ctx context.Context) error {
	r.out.Step("Start the run")
	request := protocol.StartRequest{Version: protocol.Version, Variables: r.only(protocol.StartVariables)}
	err := r.console.ask(ctx, "start", request, &r.started)
	r.out.Print(r.started.Messages)
	return err
}

// leaveAfterFailure says what a failed run leaves behind, and takes back a namespace that it has not used.
func (r *runner) leaveAfterFailure(ctx context.Context, err error) {
	for _, name := range plan.AtFault(err) {
		r.out.Record(protocol.Event{Type: protocol.AtFault, Component: name})
	}
	for _, sentence := range r.staying {
		r.out.Note("%s", sentence)
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(r.releases)), func(each *release) bool { return each.changed }) {
		r.removeNamespaces(ctx)
	}
}

// ReportPreRunFailure tells the console of a command that stopped before its run, if it can.
func ReportPreRunFailure(ctx context.Context, config Config) {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	if console, err := newConsole(config, nil); err == nil {
		// The command has said what failed, and that is what matters.
		_ = console.tell(ctx, "pre-run-failed", protocol.StartRequest{Variables: config.only([]string{"CLOUDPILOT_PLAN"})}, nil)
	}
}

func (r *runner) work(ctx context.Context) error {
	switch r.started.Kind {
	case plan.SendAutoscalerConfig:
		return r.sendToScaleway(ctx)
	case plan.Status:
		return r.status(ctx)
	case plan.Adopt:
		return r.adopt(ctx)
	case plan.Uninstall:
		return r.uninstall(ctx)
	default:
		return r.install(ctx)
	}
}

// statusOf prints why a run failed, if it did, and returns its exit status.
func (r *runner) statusOf(ctx context.Context, err error) int {
	if interrupt, interrupted := errors.AsType[Interrupt](context.Cause(ctx)); interrupted {
		r.out.Fail("The run was interrupted. Run the command again to finish it.")
		return interrupt.Status()
	}
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		r.out.Fail(err.Error())
	}
	return 1
}

func (r *runner) isPlan() bool { return r.started.Options.PlanOnly }

func (r *runner) timeout() time.Duration { return r.started.Options.Timeout() }
