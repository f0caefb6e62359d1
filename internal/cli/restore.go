package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

type restoreRevision struct {
	clusterArgument
	Revision   int64 `arg:"" help:"The revision to bring back."`
	PreRunOnly bool  `help:"Restore Pre Run alone. Without this, every setting goes back, and so do the overlays."`
	DryRun     bool  `help:"List what would change, and save nothing."`
	saveFlags
}

func (r restoreRevision) Run(c *Client) error {
	if r.DryRun {
		return r.preview(c)
	}
	saved, err := onCluster[api.SavedSettings](c, r.Cluster, func(id string) (*http.Response, error) {
		if r.PreRunOnly {
			params := &api.RestorePreRunParams{BaseRevision: r.BaseRevision, Force: &r.Force}
			return c.api.RestorePreRun(c.Context, id, r.Revision, params)
		}
		params := &api.RestoreRevisionParams{BaseRevision: r.BaseRevision, Force: &r.Force}
		return c.api.RestoreRevision(c.Context, id, r.Revision, params)
	})
	// Standard output has only the findings, as it has for any save. An older console sends no changes.
	if err == nil && saved.Changes != nil {
		c.remark("%sChanged: %s.", diffText(*saved.Changes), changedNames(*saved.Changes))
	}
	return c.reportSave(saved, err, nil)
}

func (r restoreRevision) preview(c *Client) error {
	preview, err := onCluster[api.RestorePreview](c, r.Cluster, func(id string) (*http.Response, error) {
		return c.api.PreviewRestore(c.Context, id, r.Revision)
	})
	if err != nil {
		return err
	}
	if r.BaseRevision != nil && *r.BaseRevision != preview.BaseRevision {
		return fmt.Errorf("the settings have changed since revision %d, and are at %d",
			*r.BaseRevision, preview.BaseRevision)
	}
	preview.Changes = slices.DeleteFunc(preview.Changes, func(change api.SettingChange) bool {
		return r.PreRunOnly && change.Setting != preRunField
	})
	c.remark("Would change: %s. Nothing was saved; restore with --base-revision %d to get just this.",
		changedNames(preview.Changes), preview.BaseRevision)
	return c.print(preview, "%s", diffText(preview.Changes))
}

func diffText(changes []api.SettingChange) string {
	var text strings.Builder
	for _, change := range changes {
		hunks := cmp.Or(printableLines(change.Diff), "Only line ends differ.\n")
		fmt.Fprintf(&text, "--- %[1]s\n+++ %[1]s\n%s", printable(change.Setting), hunks)
	}
	return text.String()
}

func changedNames(changes []api.SettingChange) string {
	var names []string
	for _, change := range changes {
		names = append(names, change.Setting)
	}
	return cmp.Or(strings.Join(names, ", "), "nothing")
}
