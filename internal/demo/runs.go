package demo

import (
	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// sampleCluster stands in for a cluster and its runner. It makes a runner's calls, so the console works out the
// cluster's state by its usual rules.
type sampleCluster struct {
	*filler
	id       uuid.UUID
	provider values.Provider
	// facts are what a runner would see there now.
	facts plan.Facts
}

// emptyCluster has a UID that no real cluster has, so a sample's command is refused wherever it is pasted.
func emptyCluster() plan.Facts {
	return plan.Facts{
		KubeSystemUID:  uuid.NewString(),
		Histories:      map[component.Name]plan.History{},
		Seen:           map[component.Name]plan.Observation{},
		StorageClasses: []plan.StorageClass{{Name: "standard", BindingMode: "WaitForFirstConsumer", IsDefault: true}},
	}
}

func (c *sampleCluster) save(draft settings.Draft) error {
	_, err := c.Settings.Save(c.ctx, c.pipeline, c.id, draft)
	return err
}

func (c *sampleCluster) install() error {
	if c.provider.HasNA() {
		if err := c.run(plan.InstallNA, ""); err != nil {
			return err
		}
	}
	return c.run(plan.InstallWA, "")
}

// run reports a whole run. With a failure, it ends in its preflight.
func (c *sampleCluster) run(kind plan.Kind, failure string) error {
	caller, err := c.start(kind)
	if err != nil {
		return err
	}
	planned, err := c.Runs.Plan(c.ctx, caller, c.facts)
	if err != nil {
		return err
	}
	events := []protocol.Event{
		{Type: protocol.Step, Text: "Read the cluster"},
		{Type: protocol.Note, Text: "This run is a sample. It reached no cluster."},
	}
	if failure != "" {
		events = append(events,
			protocol.Event{Type: protocol.Step, Text: "Check that the pods fit the nodes"},
			protocol.Event{Type: protocol.Failure, Text: failure},
			protocol.Event{Type: protocol.AtFault, Component: component.NA},
			protocol.Event{Type: protocol.End, Number: 1})
	} else {
		approval := protocol.ApproveRequest{KubeSystemUID: c.facts.KubeSystemUID}
		if err := c.Runs.Approve(c.ctx, caller, approval); err != nil {
			return err
		}
		events = append(append(events, c.apply(planned.Plan.Steps)...), protocol.Event{Type: protocol.End})
	}
	_, err = c.Runs.Progress(c.ctx, caller, protocol.Journal{Events: events})
	return err
}

// start gets a command and begins its run.
func (c *sampleCluster) start(kind plan.Kind) (command.Caller, error) {
	pasted, err := c.Commands.ForCluster(c.ctx, c.pipeline, c.id, kind, command.DefaultTTL, command.Variant{})
	if err != nil {
		return command.Caller{}, err
	}
	caller, err := c.Commands.AuthenticateCommand(c.ctx, pasted.Token)
	if err != nil {
		return command.Caller{}, err
	}
	request := protocol.StartRequest{Version: protocol.Version, Variables: protocol.Variables{}}
	for name, pin := range pasted.Pins {
		request.Variables[name.Spec().PinVariable] = pin.Version
	}
	started, err := c.Runs.Start(c.ctx, caller, request)
	if err != nil {
		return command.Caller{}, err
	}
	return c.Commands.AuthenticateRun(c.ctx, started.Credential)
}

// apply changes the facts as the steps would change a cluster, and returns what a runner would report of that.
func (c *sampleCluster) apply(steps []plan.Step) (events []protocol.Event) {
	for i, step := range steps {
		history := plan.History{{
			Number: c.facts.Histories[step.Component].Newest().Number + 1, Status: "deployed",
			Chart: step.Chart.Name, ChartVersion: step.Chart.Version, Sample: true,
		}}
		seen := history.Observation()
		c.facts.Histories[step.Component], c.facts.Seen[step.Component] = history, seen
		events = append(events,
			protocol.Event{Type: protocol.Step, Text: step.Action},
			protocol.Event{Type: protocol.Changing, Number: i + 1},
			protocol.Event{Type: protocol.Step, Text: "Wait for its pods"},
			protocol.Event{Type: protocol.Applied, Number: i + 1},
			protocol.Event{Type: protocol.Observed, Component: step.Component, Seen: &seen})
	}
	return events
}
