package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

type publishRange struct {
	Slot       values.Slot `arg:"" enum:"aws,azure,gcp,workloadAutoscaler" help:"What the chart is for: ${enum}."`
	Repository string      `arg:"" help:"Its https:// or oci:// address, without the chart's name."`
	Chart      string      `arg:"" help:"The chart's name."`

	From      string          `required:"" placeholder:"VERSION" help:"The oldest version, such as 1.7."`
	To        string          `placeholder:"VERSION" help:"The newest, such as 1.12 or 1.12.0. Default: the newest there is."`
	Channel   catalog.Channel `default:"stable" enum:"stable,development" help:"One of ${enum}."`
	Profile   string          `help:"Default: karpenter for chart karpenter, and cloudpilot for any other."`
	PlainHTTP bool            `name:"plain-http" help:"Reach an OCI registry without TLS."`
	KeepGaps  bool            `help:"Set no upgradesFrom: the repository is a mirror that lacks minors which do exist."`
	publishFlags
}

func (publishRange) Help() string {
	return examples("releases publish-range aws oci://public.ecr.aws/karpenter karpenter --from 1.7 --dry-run")
}

// Run publishes the oldest first, so that every target on the way has its steps. It stops at the first failure.
func (p publishRange) Run(c *Client) error {
	span, err := catalog.ParseSpan(p.From, p.To)
	if err != nil {
		return exitError{ExitUsage, err}
	}
	source, err := p.source(c.Session)
	if err != nil {
		return err
	}
	published, err := c.catalog()
	if err != nil {
		return err
	}
	charts, err := p.pick(c, source, span)
	if err != nil {
		return err
	}
	added := list[api.PublishedRelease]{Items: []api.PublishedRelease{}}
	for _, chart := range charts {
		if p.isPublished(c, published, chart) {
			continue
		}
		source.Version, source.UpgradesFrom = chart.Version, nil
		if chart.UpgradesFrom != "" {
			source.UpgradesFrom = &chart.UpgradesFrom
			c.remark("The repository lacks the minor before %s, so it upgrades from %s.", chart.Version, chart.UpgradesFrom)
		}
		release := &catalog.Release{
			Version: published.FreeVersion(p.Slot, chart), Channel: p.Channel,
			Charts: map[values.Slot]catalog.Chart{p.Slot: chart},
		}
		reply, err := p.publish(c, release.Version, api.NewRelease{
			Channel: new(api.Channel(p.Channel)), Charts: map[string]api.ChartSource{string(p.Slot): source},
		})
		if err != nil {
			return fmt.Errorf("release %s: %w", release.Version, err)
		}
		added.Items, published = append(added.Items, reply), published.With(release)
		if !c.JSON {
			_, _ = fmt.Fprint(c.Out, publishedLines(reply))
		}
	}
	if target, ok := published.Target(p.Slot, p.Channel, ""); ok {
		verb := "is"
		if p.DryRun {
			verb = "would be"
		}
		c.remark("The %s channel's target for %s %s %s %s, of release %s.",
			p.Channel, p.Slot, verb, target.Name, target.Version, target.Release.Version)
	}
	return c.print(added, "")
}

// source returns all but the version of what the console is to download.
func (p publishRange) source(s *Session) (api.ChartSource, error) {
	profile := values.DefaultProfile
	if p.Chart == catalog.KarpenterChart {
		profile = catalog.KarpenterProfile
	}
	charts := map[string]api.ChartSource{string(p.Slot): {
		Repository: p.Repository, Name: p.Chart, Profile: new(cmp.Or(p.Profile, profile)), PlainHTTP: &p.PlainHTTP,
	}}
	err := cmp.Or(p.lendCredentials(charts), p.lendAuthority(s, charts))
	return charts[string(p.Slot)], err
}

// pick asks the repository for its versions, and returns the charts to publish.
func (p publishRange) pick(c *Client, source api.ChartSource, span catalog.Span) ([]catalog.Chart, error) {
	listed, err := repository.Versions(c.Context, repository.Source{
		Repository: source.Repository, Name: source.Name, PlainHTTP: p.PlainHTTP,
		Username: valueOf(source.Username), Password: valueOf(source.Password),
		CACertificate: valueOf(source.CaCertificate),
	})
	if err != nil {
		return nil, err
	}
	charts := span.Pick(listed)
	if len(charts) == 0 {
		return nil, fmt.Errorf("chart %s has no version in that range; leaving out prereleases, the repository has %s",
			p.Chart, cmp.Or(catalog.Extent(listed), "none"))
	}
	for i := range charts {
		charts[i].Repository, charts[i].Name, charts[i].Profile = repository.Redact(p.Repository), p.Chart, *source.Profile
		if p.KeepGaps {
			charts[i].UpgradesFrom = ""
		}
	}
	return charts, nil
}

// isPublished says so if a release has the chart. One that is withdrawn or in the other channel counts, since
// publishing it again would undo somebody's decision.
func (p publishRange) isPublished(c *Client, published catalog.Catalog, chart catalog.Chart) bool {
	at := slices.IndexFunc(published, func(release *catalog.Release) bool {
		has := release.Charts[p.Slot]
		return has.SameSource(chart) && (chart.UpgradesFrom == "" || has.UpgradesFrom != "" || release.Withdrawn)
	})
	if at < 0 {
		return false
	}
	release, fix := published[at], ""
	if release.Withdrawn {
		fix = fmt.Sprintf(" `releases withdraw %s --undo` offers it again.", release.Version)
	} else if release.Channel != p.Channel {
		fix = fmt.Sprintf(" `releases promote %s --channel %s` moves it.", release.Version, p.Channel)
	}
	c.remark("Release %s already has %s %s, and is %s.%s",
		release.Version, chart.Name, chart.Version, placeOf(api.Channel(release.Channel), release.Withdrawn), fix)
	return true
}

// catalog returns as much of the console's catalog as its API shows.
func (c *Client) catalog() (published catalog.Catalog, err error) {
	found, err := c.releases()
	for _, each := range found.Items {
		release := &catalog.Release{
			Version: each.Version, Channel: catalog.Channel(each.Channel), Withdrawn: each.Withdrawn, Sample: each.Sample,
			Charts: map[values.Slot]catalog.Chart{},
		}
		for slot, chart := range each.Charts {
			release.Charts[values.Slot(slot)] = catalog.Chart{
				Repository: chart.Repository, Name: chart.Name, Version: chart.Version, Profile: chart.Profile,
				UpgradesFrom: valueOf(chart.UpgradesFrom),
			}
		}
		published = append(published, release)
	}
	return published, err
}
