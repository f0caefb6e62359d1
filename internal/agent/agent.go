// Package agent is the loop that runs in a cluster. It looks, checks in, and does the runs that the console gives it.
// It has no rules of its own, runs no shell, and only calls out.
package agent

import (
	"context"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner"
)

const (
	lookTimeout = time.Minute
	// mostLooks bounds those that follow each other with no pause, as when the console finds one out of date.
	mostLooks = 3
	// deliveryPause is the longest between attempts to deliver a run's outcome. Until then the run seems dead, and
	// another would take it over.
	deliveryPause = 4 * time.Second
)

// Config says how to run an agent.
type Config struct {
	ConsoleURL, APIKey string
	Interval           time.Duration
	// Build is the program's version.
	Build string
	// Variables are the process's environment.
	Variables map[string]string
	Log       zerolog.Logger
}

// Agent serves one cluster.
type Agent struct {
	Config
	console       *runner.AgentConsole
	watcher       *runner.Watcher
	allowMismatch bool
	health        health

	// watch is what the console last said to look at, and canApply what the last look found of the agent's rights.
	watch    *protocol.Watch
	canApply bool
	// undelivered is the report of a run that ended while the console was away.
	undelivered *runner.Report
	// failures counts the turns in a row that the console has failed, and cutShort the runs in a row that neither
	// succeeded nor failed. After either, the agent takes no work before restUntil.
	failures, cutShort int
	restUntil          time.Time
	// releaseAt is when memory is next given back.
	releaseAt time.Time
	// said holds the lines that were last logged about each topic.
	said map[string]plan.Messages
}

// New refuses variables that would make every run fail.
func New(config Config) (*Agent, error) {
	config.Variables = ownVariables(config.Variables)
	options, err := inputs.Require(config.Variables)
	if err != nil {
		return nil, err
	}
	console, err := runner.NewAgentConsole(config.ConsoleURL, config.APIKey, config.Variables)
	return &Agent{
		Config: config, console: console, watcher: runner.NewWatcher(config.Variables),
		allowMismatch: options.AllowMismatch, said: map[string]plan.Messages{},
	}, err
}

// Run goes on until ctx ends. To have that interrupt a run, give it a runner.Interrupt as the cause.
func (a *Agent) Run(ctx context.Context) {
	a.Log.Info().Str("console", a.ConsoleURL).Stringer("interval", a.Interval).Str("version", a.Build).Msg("started")
	for ctx.Err() == nil {
		began := time.Now()
		err := a.turn(ctx)
		if ctx.Err() != nil {
			break
		}
		pause := a.Interval - time.Since(began)
		if err != nil {
			a.failures++
			pause = backoff(a.Interval, a.failures)
			a.say("console", plan.Message{Text: describe(err), Warning: true})
		} else {
			a.failures = 0
			a.say("console", plan.Message{Text: "The console has accepted a report."})
		}
		if a.undelivered != nil {
			pause = min(pause, deliveryPause)
		}
		a.health.ready.Store(err == nil)
		a.releaseMemory()
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	a.Log.Info().Msg("stopped")
}

// releaseMemory gives back what only a start, a run or a rare long look has needed.
func (a *Agent) releaseMemory() {
	if time.Now().After(a.releaseAt) {
		debug.FreeOSMemory()
		releaseProgram()
		a.releaseAt = time.Now().Add(time.Minute)
	}
}

// backoff returns the pause after some failures in a row. Its jitter keeps a fleet from coming back all at once.
func backoff(interval time.Duration, failures int) time.Duration {
	longest := min(interval<<min(failures, 4), protocol.LongestBackoff(interval))
	return longest - rand.N(longest/2)
}

// turn is what happens at each interval. Its error is the console's.
func (a *Agent) turn(ctx context.Context) error {
	if err := a.deliver(ctx); err != nil {
		return err
	}
	for range mostLooks {
		reply, err := a.console.CheckIn(ctx, a.look(ctx))
		if err != nil {
			return err
		}
		// After an outage every run seems dead, so another copy's gets the time to report first.
		if a.failures > 0 {
			a.restUntil = time.Now().Add(deliveryPause + time.Second)
		}
		if a.watch = &reply.Watch; reply.Again {
			continue
		}
		a.health.ready.Store(true)
		a.say("waiting", reply.Messages...)
		if reply.WantsNodes {
			a.sendNodes(ctx)
		}
		if reply.Work == nil || time.Now().Before(a.restUntil) {
			return nil
		}
		return a.work(ctx, *reply.Work)
	}
	return nil
}

func (a *Agent) checkIn() protocol.CheckIn {
	return protocol.CheckIn{
		Version: protocol.Version, Build: a.Build, IntervalSeconds: a.Interval.Seconds(),
		CanApply: a.canApply, AllowMismatch: a.allowMismatch,
	}
}

// look returns a check-in with what the agent saw, or why it could not look.
func (a *Agent) look(ctx context.Context) protocol.CheckIn {
	if a.watch == nil {
		return a.checkIn()
	}
	defer a.health.beginLook()()
	defer a.reportMeanwhile(ctx)()
	looking, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	facts, canApply, err := a.watcher.Look(looking, a.watch.Components)
	if err != nil {
		report := a.checkIn()
		report.Problem = protocol.OneLine(err.Error())
		if ctx.Err() == nil {
			a.say("cluster", plan.Message{Text: report.Problem, Warning: true})
		}
		return report
	}
	a.canApply = canApply
	a.say("cluster", plan.Message{Text: rights[canApply]})
	report := a.checkIn()
	unset := func(name string) bool { return a.Variables[name] == "" }
	report.Look = &protocol.Look{
		Ticket: a.watch.Ticket, Facts: facts, Variables: slices.DeleteFunc(slices.Clone(a.watch.Variables), unset),
	}
	return report
}

var rights = map[bool]string{
	false: "The agent can read the cluster, and has no rights to apply.",
	true:  "The agent can read the cluster, and has the rights to apply.",
}

func (a *Agent) sendNodes(ctx context.Context) {
	// A large cluster's take more memory than all the rest.
	a.releaseAt = time.Now()
	defer a.reportMeanwhile(ctx)()
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	nodes, err := a.watcher.Nodes(ctx)
	if err == nil {
		err = a.console.SendNodes(ctx, protocol.AgentNodes{Nodes: nodes, AllowMismatch: a.allowMismatch})
	}
	if err != nil {
		a.say("nodes", plan.Message{Text: "The nodes could not be reported. " + err.Error(), Warning: true})
	}
}

// reportMeanwhile checks in as busy at each interval, so that slow work does not make the agent silent.
func (a *Agent) reportMeanwhile(ctx context.Context) (stop func()) {
	report := a.checkIn()
	report.Busy = true
	ctx, cancel := context.WithCancel(ctx)
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for pause, failures := a.Interval, 0; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			if _, err := a.console.CheckIn(ctx, report); err != nil {
				failures++
				pause = backoff(a.Interval, failures)
			} else {
				pause, failures = a.Interval, 0
			}
		}
	})
	return func() {
		cancel()
		reporting.Wait()
	}
}

// say logs lines when they begin to hold, and not at each interval.
func (a *Agent) say(topic string, messages ...plan.Message) {
	for _, message := range messages {
		if slices.Contains(a.said[topic], message) {
			continue
		}
		if message.Warning {
			a.Log.Warn().Msg(message.Text)
		} else {
			a.Log.Info().Msg(message.Text)
		}
	}
	a.said[topic] = messages
}

func describe(err error) string {
	if runner.RefusesKey(err) {
		return "The console refuses CONSOLE_API_KEY. Give the agent a key with the role agent for this cluster, " +
			"and restart it. " + err.Error()
	}
	return "The check-in failed, and is tried again with longer pauses. " + err.Error()
}
