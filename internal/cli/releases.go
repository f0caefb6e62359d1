package cli

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

type releaseCommands struct {
	List         listReleases    `cmd:"" help:"List releases, highest version first and samples last."`
	Get          getRelease      `cmd:"" help:"Show a release."`
	Publish      publishRelease  `cmd:"" help:"Publish a release from a YAML or JSON file with channel and charts."`
	PublishRange publishRange    `cmd:"" help:"Publish the newest patch of each minor of one chart."`
	Promote      promoteRelease  `cmd:"" help:"Move a release to the stable channel, or to another."`
	Withdraw     withdrawRelease `cmd:"" help:"Stop a release from being a channel's target or a step of an upgrade."`
	Impact       releaseImpact   `cmd:"" help:"List the findings that clusters would gain under a release."`
}

func (releaseCommands) Help() string {
	return examples("releases list", "releases publish-range aws oci://public.ecr.aws/karpenter karpenter --from 1.7",
		"releases publish 1.20.0 release.yaml --dry-run") + "\n\nwhere release.yaml is like:\n\n" +
		"  charts:\n    aws: {repository: \"oci://registry.example.com/charts\", name: karpenter, version: 1.8.0, profile: karpenter}"
}

type listReleases struct{}

func (listReleases) Run(c *Client) error {
	found, err := c.releases()
	if err != nil {
		return err
	}
	return table(c.Session, found, "VERSION CHANNEL AWS AZURE GCP WA NOTE", func(release api.Release) []any {
		var notes []string
		if release.Withdrawn {
			notes = append(notes, "withdrawn")
		}
		if release.Sample {
			notes = append(notes, "sample: scales nothing")
		}
		charts, note := release.Charts, strings.Join(notes, ", ")
		return []any{release.Version, release.Channel, charts["aws"].Version, charts["azure"].Version, charts["gcp"].Version, charts["workloadAutoscaler"].Version, note}
	})
}

func (c *Client) releases() (list[api.Release], error) {
	return collect[api.Release](0, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.ListReleases(c.Context, &api.ListReleasesParams{Cursor: cursor, Limit: size})
	})
}

type versionArgument struct {
	Release string `arg:"" help:"The release's version."`
}

type getRelease struct{ versionArgument }

func (g getRelease) Run(c *Client) error {
	return c.describe(data[api.Release](c.api.GetRelease(c.Context, g.Release))) //nolint:bodyclose // The reply's reader closes it.
}

type promoteRelease struct {
	versionArgument
	Channel api.Channel `default:"stable" help:"stable, or development to undo a promotion."`
}

func (p promoteRelease) Run(c *Client) error {
	return c.changeRelease(p.Release, api.ReleaseChange{Channel: &p.Channel})
}

type withdrawRelease struct {
	versionArgument
	Undo bool `help:"Offer the release again."`
}

func (w withdrawRelease) Run(c *Client) error {
	return c.changeRelease(w.Release, api.ReleaseChange{Withdrawn: new(!w.Undo)})
}

func (c *Client) changeRelease(version string, change api.ReleaseChange) error {
	//nolint:bodyclose // The reply's reader closes it.
	changed, err := data[api.Release](c.api.ChangeRelease(c.Context, version, change))
	if err != nil {
		return err
	}
	c.remark("Release %s is %s.", changed.Version, placeOf(changed.Channel, changed.Withdrawn))
	return c.print(changed, "")
}

func placeOf(channel api.Channel, withdrawn bool) string {
	if withdrawn {
		return fmt.Sprintf("withdrawn from the %s channel", channel)
	}
	return fmt.Sprintf("in the %s channel", channel)
}

type releaseImpact struct{ versionArgument }

func (r releaseImpact) Run(c *Client) error {
	found, err := collect[api.Impact](0, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.GetReleaseImpact(c.Context, r.Release, &api.GetReleaseImpactParams{Cursor: cursor, Limit: size})
	})
	if err != nil {
		return err
	}
	c.remark("Clusters affected: %d.", len(found.Items))
	return c.print(found, "%s", impactLines(found.Items))
}

func impactLines(impacts []api.Impact) (lines string) {
	for _, impact := range impacts {
		files := map[string]string{
			preRunField: impact.ClusterName, postRunField: impact.ClusterName,
			naValuesField: impact.ClusterName + " naValues", waValuesField: impact.ClusterName + " waValues",
		}
		for _, finding := range impact.Findings {
			// A set's place does not say which cluster it is.
			if finding.Set != nil {
				lines += impact.ClusterName + " "
			}
			lines += findingLines([]api.Finding{finding}, files)
		}
	}
	return lines
}
