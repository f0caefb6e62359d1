package cli

import (
	"fmt"
	"net/http"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

type releaseCommands struct {
	List    listReleases   `cmd:"" help:"List releases, highest version first."`
	Get     getRelease     `cmd:"" help:"Show a release."`
	Publish publishRelease `cmd:"" help:"Publish a release from a YAML or JSON file with channel and charts."`
	Impact  releaseImpact  `cmd:"" help:"List the findings that clusters would gain under a release."`
}

func (releaseCommands) Help() string {
	return examples("releases list", "releases publish 1.20.0 release.yaml") + "\n\nwhere release.yaml is like:\n\n" +
		"  charts:\n    aws: {repository: \"oci://registry.example.com/charts\", name: karpenter, version: 1.8.0, profile: karpenter}"
}

type listReleases struct{}

func (listReleases) Run(c *Client) error {
	found, err := collect[api.Release](0, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.ListReleases(c.Context, &api.ListReleasesParams{Cursor: cursor, Limit: size})
	})
	if err != nil {
		return err
	}
	return table(c.Session, found, "VERSION CHANNEL AWS AZURE GCP WA NOTE", func(release api.Release) []any {
		charts, note := release.Charts, ""
		if release.Sample {
			note = "sample: scales nothing"
		}
		return []any{release.Version, release.Channel, charts["aws"].Version, charts["azure"].Version, charts["gcp"].Version, charts["workloadAutoscaler"].Version, note}
	})
}

type versionArgument struct {
	Release string `arg:"" help:"The release's version."`
}

type getRelease struct{ versionArgument }

func (g getRelease) Run(c *Client) error {
	return c.describe(data[api.Release](c.api.GetRelease(c.Context, g.Release)))
}

type publishRelease struct {
	versionArgument
	fileArgument
	Username string `env:"CONSOLE_REPOSITORY_USERNAME" help:"For each private repository that the file gives no user for."`
	Password string `env:"CONSOLE_REPOSITORY_PASSWORD" help:"Its password. Prefer the variable."`
}

func (p publishRelease) Run(c *Client) error {
	text, err := p.read(c.Session)
	if err != nil {
		return err
	}
	var wanted api.NewRelease
	if err := yaml.UnmarshalStrict(text, &wanted); err != nil {
		return fmt.Errorf("%s is not a release: %w", p.name(), err)
	}
	for slot, chart := range wanted.Charts {
		if chart.Username == nil && p.Username != "" {
			chart.Username, chart.Password = &p.Username, &p.Password
			wanted.Charts[slot] = chart
		}
	}
	published, err := data[api.PublishedRelease](c.api.PublishRelease(c.Context, p.Release, wanted))
	if err != nil {
		return err
	}
	c.remark("Release %s is published.", published.Version)
	if published.Impact.NextCursor != nil {
		c.remark("Not every cluster was looked at; `releases impact %s` does that.", published.Version)
	}
	var lines strings.Builder
	for _, finding := range published.Findings {
		fmt.Fprintf(&lines, "%s: %s [%s]\n", finding.Severity, finding.Message, finding.Code)
	}
	return c.print(published, "%s%s", &lines, impactLines(published.Impact.Items))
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
		lines += findingLines(impact.Findings, map[string]string{preRunField: impact.ClusterName, postRunField: impact.ClusterName})
	}
	return lines
}
