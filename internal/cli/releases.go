package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
	return c.describe(data[api.Release](c.api.GetRelease(c.Context, g.Release))) //nolint:bodyclose // The reply's reader closes it.
}

type publishRelease struct {
	versionArgument
	fileArgument
	Username string `env:"CONSOLE_REPOSITORY_USERNAME" help:"For the charts that the file gives no user for, which must share a host."`
	Password string `env:"CONSOLE_REPOSITORY_PASSWORD" help:"Its password. Prefer the variable."`
	CAFile   string `name:"ca-file" env:"CONSOLE_REPOSITORY_CA_FILE" placeholder:"FILE" help:"PEM certificates to trust, for the charts that the file gives no caCertificate for."`
}

func (p publishRelease) Run(c *Client) error {
	text, err := p.read(c.Session)
	if err != nil {
		return err
	}
	wanted, err := parseRelease(text)
	if err != nil {
		return fmt.Errorf("%s is not a release: %w", p.name(), err)
	}
	if err := p.lendCredentials(wanted.Charts); err != nil {
		return err
	}
	if err := p.lendAuthority(c.Session, wanted.Charts); err != nil {
		return err
	}
	published, err := data[api.PublishedRelease](c.api.PublishRelease(c.Context, p.Release, wanted)) //nolint:bodyclose // The reply's reader closes it.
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

// releaseFile has the fields of api.NewRelease. YAML is decoded straight into it, since on the way through JSON
// the version 1.10 would become 1.1, and the password 0123 would become 83.
type releaseFile struct {
	Channel *api.Channel
	Charts  map[string]chartEntry
}

// chartEntry converts to api.ChartSource, so the compiler keeps the two alike.
type chartEntry struct {
	CaCertificate *string `yaml:"caCertificate"`
	Name          string
	Password      *string
	PlainHTTP     *bool `yaml:"plainHTTP"`
	Profile       *string
	Repository    string
	Username      *string
	Version       string
}

func parseRelease(text []byte) (api.NewRelease, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	var file releaseFile
	if err := decoder.Decode(&file); errors.Is(err, io.EOF) {
		return api.NewRelease{}, errors.New("it is empty")
	} else if err != nil {
		return api.NewRelease{}, err
	}
	for {
		var further any
		if err := decoder.Decode(&further); errors.Is(err, io.EOF) {
			break
		} else if err != nil || further != nil {
			return api.NewRelease{}, cmp.Or(err, errors.New("it has a second document; put every chart in the first"))
		}
	}
	release := api.NewRelease{Channel: file.Channel, Charts: map[string]api.ChartSource{}}
	for slot, chart := range file.Charts {
		release.Charts[slot] = api.ChartSource(chart)
	}
	return release, nil
}

// lendCredentials gives the flags' user to the charts that name none. They must share a host, or the password
// of a private repository would go to a public one too.
func (p publishRelease) lendCredentials(charts map[string]api.ChartSource) error {
	hosts := map[string]bool{}
	for slot, chart := range charts {
		address, err := url.Parse(chart.Repository) // The console says what is wrong with a bad one.
		if p.Username == "" || chart.Username != nil || err != nil || address.User != nil {
			continue
		}
		chart.Username, chart.Password = &p.Username, &p.Password
		charts[slot], hosts[address.Host] = chart, true
	}
	if len(hosts) > 1 {
		return exitError{ExitUsage, fmt.Errorf(`the repository password would go to each of %s; write username: "" in the charts that need none`,
			strings.Join(slices.Sorted(maps.Keys(hosts)), ", "))}
	}
	return nil
}

// lendAuthority gives the flag's certificates to the charts that have none.
func (p publishRelease) lendAuthority(s *Session, charts map[string]api.ChartSource) error {
	if p.CAFile == "" {
		return nil
	}
	file := fileArgument{p.CAFile}
	content, err := file.read(s)
	if err != nil {
		return err
	}
	if len(content) == 0 {
		return exitError{ExitUsage, fmt.Errorf("%s is empty; it should hold PEM certificates", file.name())}
	}
	// PowerShell's > writes UTF-16.
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(content))
	if err != nil || !strings.Contains(text, "-----BEGIN CERTIFICATE-----") {
		return exitError{ExitUsage, fmt.Errorf("%s holds no PEM certificate; `openssl x509 -inform der` converts a binary one",
			file.name())}
	}
	for slot, chart := range charts {
		chart.CaCertificate = cmp.Or(chart.CaCertificate, &text)
		charts[slot] = chart
	}
	return nil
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
