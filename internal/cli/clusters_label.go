package cli

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/oapi-codegen/nullable"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
)

// labelCheckFlags are for a change of labels, which is checked since it may give the cluster other value sets.
type labelCheckFlags struct {
	DryRun bool `help:"Check it and show which values would change, and save nothing."`
	Force  bool `help:"Save in spite of errors about values."`
	proposeFlags
}

func (f labelCheckFlags) editors() (editors []api.RequestEditorFn) {
	if f.DryRun {
		editors = append(editors, api.DryRun)
	}
	if f.Force {
		editors = append(editors, api.Forced)
	}
	return editors
}

// checkLines writes what the check of a cluster's new labels found.
func checkLines(checked api.Cluster) string {
	return groupedFindingLines(valueOf(checked.Findings), nil) + valueChangeLines(valueOf(checked.ValueChanges))
}

type labelCluster struct {
	clusterArgument
	Edits []string `arg:"" name:"label" help:"KEY=VALUE sets a label, and KEY- removes one."`
	labelCheckFlags
	BaseRecordRevision *int64 `placeholder:"N" help:"Refuse unless this is the record's current revision."`
}

func (l labelCluster) Run(c *Client) error {
	edits, err := label.ParseEdits(l.Edits)
	if err == nil && len(edits) == 0 {
		err = errors.New("give KEY=VALUE to set a label, or KEY- to remove one")
	}
	if err != nil {
		return exitError{ExitUsage, err}
	}
	patch := api.ClusterPatch{
		Labels: nullable.NewNullableWithValue(map[string]*string(edits)), BaseRecordRevision: l.BaseRecordRevision,
	}
	changed, err := onCluster[api.Cluster](c, l.Cluster, func(id string) (*http.Response, error) {
		return c.api.ChangeCluster(c.Context, id, patch, l.editors()...)
	})
	if err != nil {
		return c.reportRefusal(err, nil)
	}
	format := "The labels of %s are: %s."
	if l.DryRun {
		format = "The labels of %s would be: %s. Nothing was saved."
	}
	err = c.print(changed, "%s", checkLines(changed))
	return c.done(err, format, changed.ClusterName, cmp.Or(label.Set(changed.Labels).String(), "none"))
}
