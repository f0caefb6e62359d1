package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

// publishFlags are those of both ways to publish.
type publishFlags struct {
	DryRun   bool   `help:"Show the findings and the impact, and publish nothing."`
	Username string `env:"CONSOLE_REPOSITORY_USERNAME" help:"For the charts that name no user, which must share a host."`
	Password string `env:"CONSOLE_REPOSITORY_PASSWORD" help:"Its password. Prefer the variable."`
	CAFile   string `name:"ca-file" env:"CONSOLE_REPOSITORY_CA_FILE" placeholder:"FILE" help:"PEM certificates to trust, for the charts that have no caCertificate."`
}

type publishRelease struct {
	versionArgument
	fileArgument
	publishFlags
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
	published, err := p.publish(c, p.Release, wanted)
	if err != nil {
		return err
	}
	return c.print(published, "%s", publishedLines(published))
}

// publish publishes or tries a release, and says what became of it.
func (p publishFlags) publish(c *Client, version string, wanted api.NewRelease) (api.PublishedRelease, error) {
	var editors []api.RequestEditorFn
	if p.DryRun {
		editors = append(editors, api.DryRun)
	}
	//nolint:bodyclose // The reply's reader closes it.
	reply, err := data[api.PublishedRelease](c.api.PublishRelease(c.Context, version, wanted, editors...))
	switch {
	case err != nil:
		return reply, err
	case valueOf(reply.DryRun):
		c.remark("Release %s can be published. This was a dry run, so nothing has changed.", reply.Version)
	case p.DryRun:
		return reply, fmt.Errorf("the console is too old for --dry-run, and has published release %s", reply.Version)
	case reply.Withdrawn:
		c.remark("Release %s is published, and withdrawn; `releases withdraw %[1]s --undo` offers it again.", reply.Version)
	default:
		c.remark("Release %s is published.", reply.Version)
	}
	if reply.Impact.NextCursor != nil {
		c.remark("Not every cluster was looked at; `releases impact %s` does that for a published release.", reply.Version)
	}
	return reply, nil
}

func publishedLines(published api.PublishedRelease) string {
	var lines strings.Builder
	for _, finding := range published.Findings {
		fmt.Fprintf(&lines, "%s: %s [%s]\n", finding.Severity, finding.Message, finding.Code)
	}
	return lines.String() + impactLines(published.Impact.Items)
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
	UpgradesFrom  *string `yaml:"upgradesFrom"`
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
func (p publishFlags) lendCredentials(charts map[string]api.ChartSource) error {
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
func (p publishFlags) lendAuthority(s *Session, charts map[string]api.ChartSource) error {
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
