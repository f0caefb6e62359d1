package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

type overlayCommands struct {
	List    listOverlays    `cmd:"" help:"List a cluster's NodeOverlays."`
	Get     getOverlay      `cmd:"" help:"Show one."`
	Import  importOverlays  `cmd:"" help:"Add or replace those in a manifest, all or none."`
	Export  exportOverlays  `cmd:"" help:"Print them as a manifest."`
	Preview previewOverlays `cmd:"" help:"Say what they would make of an instance."`
	Delete  deleteOverlay   `cmd:"" help:"Delete one. The next install or upgrade prunes it."`
}

func (overlayCommands) Help() string {
	return examples("overlays import prod overlays.yaml", "overlays preview prod --price 0.096 --label karpenter.sh/capacity-type=spot")
}

type listOverlays struct{ clusterArgument }

func (l listOverlays) Run(c *Client) error {
	id, err := c.clusterID(l.Cluster)
	if err != nil {
		return err
	}
	found, err := collect[api.Overlay](0, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.ListOverlays(c.Context, id, &api.ListOverlaysParams{Cursor: cursor, Limit: size})
	})
	if err != nil {
		return err
	}
	return table(c.Session, found, "NAME WEIGHT PRICE CAPACITY", func(overlay api.Overlay) []any {
		spec := overlay.Spec
		return []any{overlay.Name, valueOf(spec.Weight), valueOf(cmp.Or(spec.Price, spec.PriceAdjustment)), strings.Join(slices.Sorted(maps.Keys(valueOf(spec.Capacity))), ", ")}
	})
}

type overlayArguments struct {
	clusterArgument
	Name string `arg:"" help:"The overlay's name."`
}

type getOverlay struct{ overlayArguments }

func (g getOverlay) Run(c *Client) error {
	return c.describe(onCluster[api.Overlay](c, g.Cluster, func(id string) (*http.Response, error) { return c.api.GetOverlay(c.Context, id, g.Name) }))
}

type importOverlays struct {
	clusterArgument
	fileArgument
	proposeFlags
}

func (i importOverlays) Run(c *Client) error {
	manifest, err := i.read(c.Session)
	if err != nil {
		return err
	}
	return c.reportOverlays(onCluster[api.SavedOverlays](c, i.Cluster, func(id string) (*http.Response, error) {
		return c.api.ImportOverlaysWithBody(c.Context, id, nil, "application/yaml", bytes.NewReader(manifest))
	}))
}

type deleteOverlay struct {
	overlayArguments
	proposeFlags
}

func (d deleteOverlay) Run(c *Client) error {
	return c.reportOverlays(onCluster[api.SavedOverlays](c, d.Cluster, func(id string) (*http.Response, error) { return c.api.DeleteOverlay(c.Context, id, d.Name, nil) }))
}

func (c *Client) reportOverlays(saved api.SavedOverlays, err error) error {
	lines := func(findings []api.Finding) (text string) {
		for _, finding := range findings {
			text += fmt.Sprintf("%s: %s [%s]\n", finding.Severity, finding.Message, finding.Code)
		}
		return text
	}
	if refused, ok := errors.AsType[*refusedError](err); ok && len(refused.findings) > 0 {
		return errors.Join(c.print(api.Findings{Findings: refused.findings}, "%s", lines(refused.findings)), errNothingSaved)
	} else if err != nil {
		return err
	}
	c.remark("The settings are at revision %d. The next install or upgrade applies them.", saved.Revision)
	return c.print(saved, "%s", lines(saved.Findings))
}

type exportOverlays struct{ clusterArgument }

func (e exportOverlays) Run(c *Client) error {
	return c.printFile(e.Cluster, func(id string) (*http.Response, error) { return c.api.ExportOverlays(c.Context, id) })
}

func (c *Client) printFile(cluster string, get func(id string) (*http.Response, error)) error {
	id, err := c.clusterID(cluster)
	if err != nil {
		return err
	}
	file, err := body(get(id)) //nolint:bodyclose // The reply's reader closes it.
	return c.printText(string(file), err)
}

type previewOverlays struct {
	clusterArgument
	Price float64           `required:"" help:"The provider's own price."`
	Label map[string]string `placeholder:"KEY=VALUE" help:"A label of the instance type, its offering or its NodePool. Give it once for each."`
}

func (p previewOverlays) Run(c *Client) error {
	return c.describe(onCluster[api.OverlayOutcome](c, p.Cluster, func(id string) (*http.Response, error) {
		return c.api.PreviewOverlays(c.Context, id, api.Instance{Labels: p.Label, Price: p.Price})
	}))
}
