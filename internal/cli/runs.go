package cli

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

const (
	followInterval = time.Second
	// followedRuns is how many of the newest are read each time, since others may start after the one that is followed.
	followedRuns = 20
	// mostFailures is how many times in a row the console may be away.
	mostFailures = 30
)

type runCommands struct {
	List   listRuns  `cmd:"" help:"List the runs of one cluster or of all, newest first."`
	Follow followRun `cmd:"" help:"Print the newest run's steps as they end. It fails if the run does, or stalls."`
}

func (runCommands) Help() string {
	return examples("runs list prod", "runs list --status failed -l env=prod", "runs follow prod --next")
}

func (c *Client) runs(id string, limit int) (list[api.Run], error) {
	return collect[api.Run](limit, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.ListRuns(c.Context, id, &api.ListRunsParams{Cursor: cursor, Limit: size})
	})
}

type listRuns struct {
	Cluster *string `arg:"" optional:"" help:"The cluster's name or ID. Without it, the runs of all are listed."`
	selectorFlag
	Status *string `enum:"running,stalled,succeeded,failed,planned" help:"One of ${enum}."`
	limitFlag
}

func (l listRuns) Run(c *Client) error {
	only, err := c.clusterFilter(l.Cluster)
	if err != nil {
		return err
	}
	params := api.ListAllRunsParams{Selector: l.Selector, Status: l.Status, ClusterID: only}
	found, err := collect[api.Run](l.Limit, func(cursor *string, size *int) (*http.Response, error) {
		params.Cursor, params.Limit = cursor, size
		return c.api.ListAllRuns(c.Context, &params)
	})
	if err != nil {
		return err
	}
	if l.Cluster != nil {
		return table(c.Session, found, "RUN KIND STATUS REVISION STARTED BY", func(run api.Run) []any {
			return []any{run.ID, run.Kind, run.Status, run.Revision, run.StartedAt, run.StartedBy}
		})
	}
	return table(c.Session, found, "RUN CLUSTER KIND STATUS REVISION STARTED BY", func(run api.Run) []any {
		return []any{run.ID, run.ClusterName, run.Kind, run.Status, run.Revision, run.StartedAt, run.StartedBy}
	})
}

type followRun struct {
	clusterArgument
	Next bool `help:"Wait for a run that has not started yet."`
}

func (f followRun) Run(c *Client) error {
	id, err := c.clusterID(f.Cluster)
	if err != nil {
		return err
	}
	found, err := c.runs(id, 1)
	// The run to follow is the oldest whose ID is at least this.
	var first int64
	switch {
	case err != nil:
		return err
	case len(found.Items) > 0:
		first = found.Items[0].ID
	case !f.Next:
		return fmt.Errorf("nothing has run on %s; add --next to wait for a run", f.Cluster)
	}
	if f.Next {
		first++
		c.remark("Waiting for the next run on %s.", f.Cluster)
	}
	for printed, failures := 0, 0; ; {
		if found, err = c.runs(id, followedRuns); err == nil {
			failures = 0
		} else if failures++; Status(err) != ExitUnavailable || failures > mostFailures {
			return err
		}
		if later := slices.DeleteFunc(found.Items, func(run api.Run) bool { return run.ID < first }); len(later) > 0 {
			run := later[len(later)-1]
			if printed = c.printSteps(run, printed); run.Status != api.RunStatusRunning {
				return c.endOf(run)
			}
		}
		select {
		case <-c.Context.Done():
			return c.Context.Err()
		case <-time.After(followInterval):
		}
	}
}

// printSteps prints those that have ended since the last call, and returns how many have in all.
func (c *Client) printSteps(run api.Run, printed int) int {
	for ; !c.JSON && printed < len(run.Steps) && run.Steps[printed].FinishedAt != nil; printed++ {
		step := run.Steps[printed]
		_, _ = fmt.Fprintf(c.Out, "==> %s: %s (%.1f s)\n", step.Name, step.Status, step.FinishedAt.Sub(step.StartedAt).Seconds())
		for line := range strings.Lines(valueOf(step.Message)) {
			_, _ = fmt.Fprintln(c.Out, "   ", strings.TrimSuffix(line, "\n"))
		}
	}
	return printed
}

func (c *Client) endOf(run api.Run) error {
	if last := len(run.Steps) - 1; last >= 0 && run.Steps[last].FinishedAt == nil {
		c.remark("It was last heard from in the step %q.", run.Steps[last].Name)
	}
	if err := c.print(run, "Run %d (%s): %s\n", run.ID, run.Kind, run.Status); err != nil {
		return err
	}
	if run.Status == api.RunStatusFailed || run.Status == api.RunStatusStalled {
		return fmt.Errorf("the run %s", run.Status)
	}
	return nil
}
