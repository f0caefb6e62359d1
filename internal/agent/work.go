package agent

import (
	"context"
	"maps"
	"time"

	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner"
)

// KeyVariable holds the agent's API key.
const KeyVariable = "CONSOLE_API_KEY"

// ignored are the variables with which a run would apply something other than what the console holds.
var ignored = []string{
	component.NA.Spec().ValuesVariable, component.WA.Spec().ValuesVariable, "CLOUDPILOT_PLAN", "CLOUDPILOT_ALLOW_STALE",
	"ENABLE_NODE_AGENT", "NODE_AGENT_TRACEFS_ENABLED", "NODE_AGENT_NODE_SELECTOR", "STORAGE_CLASS",
}

// ownVariables also leaves out the key, which stored values could otherwise refer to.
func ownVariables(environment map[string]string) map[string]string {
	own := maps.Clone(environment)
	delete(own, KeyVariable)
	for _, name := range ignored {
		delete(own, name)
	}
	return own
}

// work does a run in this process.
func (a *Agent) work(ctx context.Context, work protocol.Work) error {
	config := runner.Config{Kind: work.Kind, Variables: map[string]string{}, References: work.References}
	maps.Copy(config.Variables, a.Variables)
	maps.Copy(config.Variables, work.Variables)
	config.Variables[protocol.ConsoleURLVariable], config.Variables[protocol.TokenVariable] = a.ConsoleURL, work.Token

	log := a.Log.With().Str("kind", string(work.Kind)).Logger()
	stopReporting := a.reportMeanwhile(ctx)
	outcome, report := runner.RunForAgent(ctx, config, func(event protocol.Event) { logEvent(log, event) })
	stopReporting()
	if report == nil {
		return nil // No run was started, as when another copy was quicker.
	}
	a.undelivered, a.releaseAt = report, time.Now()
	switch {
	case outcome.CutShort:
		a.cutShort++
		a.restUntil = time.Now().Add(backoff(a.Interval, a.cutShort-1))
	case outcome.Status == 0:
		a.cutShort = 0
		log.Info().Msg("The run succeeded.")
	default:
		a.cutShort = 0
		log.Error().Msg("The run failed.")
	}
	// Even an agent that is being stopped tells the console.
	return a.deliver(context.WithoutCancel(ctx))
}

// deliver comes before any check-in, so the console never gives work that it only has not heard the end of.
func (a *Agent) deliver(ctx context.Context) error {
	if a.undelivered == nil {
		return nil
	}
	err := a.undelivered.Deliver(ctx)
	if err == nil {
		// The run has changed what there is to watch.
		a.undelivered, a.watch = nil, nil
	}
	return err
}

var levels = map[protocol.EventType]zerolog.Level{
	protocol.Step: zerolog.InfoLevel, protocol.Note: zerolog.InfoLevel,
	protocol.Warning: zerolog.WarnLevel, protocol.Failure: zerolog.ErrorLevel,
}

func logEvent(log zerolog.Logger, event protocol.Event) {
	if level, hasText := levels[event.Type]; hasText {
		log.WithLevel(level).Msg(event.Text)
	}
}
