package cli

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
)

type selectorFlag struct {
	Selector *string `short:"l" help:"Only the clusters whose labels match, such as 'env=prod,team in (a,b)'."`
}

type listClusters struct {
	Search   *string       `help:"Text to look for in the name, region, account and ID."`
	Provider *api.Provider `enum:"aws,azure,gcp,scaleway,universal" help:"One of ${enum}."`
	selectorFlag
	Condition *string `enum:"behind,ahead,pending,drifted,unhealthy,failed,silent,any" help:"One of ${enum}."`
	Sort      string  `enum:"name,attention,seen,provider" default:"name" help:"One of ${enum}."`
	Reverse   bool    `help:"List in the opposite order."`
	Limit     int     `help:"How many to list at most. Default: all."`
}

// Validate is called by the flag parser.
func (l listClusters) Validate() error { return limitFlag{l.Limit}.Validate() }

func (l listClusters) Run(c *Client) error {
	params := api.ListClustersParams{
		Search: l.Search, Provider: l.Provider, Selector: l.Selector, Condition: l.Condition, Sort: &l.Sort,
	}
	if l.Reverse {
		params.Sort = new("-" + l.Sort)
	}
	found, err := collect[api.Cluster](l.Limit, func(cursor *string, size *int) (*http.Response, error) {
		params.Cursor, params.Limit = cursor, size
		return c.api.ListClusters(c.Context, &params)
	})
	if err != nil {
		return err
	}
	all := api.ClusterPage{Items: found.Items, NextCursor: found.NextCursor, Total: new(len(found.Items))}
	if found.NextCursor != nil {
		params.Cursor, params.Limit, params.Total = nil, new(1), new(true)
		//nolint:bodyclose // The reply's reader closes it.
		counted, err := data[api.ClusterPage](c.api.ListClusters(c.Context, &params))
		if err != nil {
			return err
		}
		all.Total = counted.Total
	}
	if c.JSON {
		return c.printJSON(all)
	}
	err = table(c.Session, found, "NAME PROVIDER REGION NA WA PENDING CONDITIONS SEEN ACCOUNT LABELS ID", clusterRow)
	return c.done(err, "Total: %d", valueOf(all.Total))
}

// clusterRow puts no blanks of its own in a cell, so that awk can cut the table.
func clusterRow(cluster api.Cluster) []any {
	installed := map[api.ComponentName]string{}
	for _, component := range cluster.Components {
		version, target := valueOf(component.InstalledVersion), valueOf(component.TargetVersion)
		if version != "" && target != "" && version != target {
			version += "->" + target
		}
		installed[component.Name] = cmp.Or(version, string(component.State))
	}
	var conditions []string
	for _, condition := range cluster.Conditions {
		conditions = append(conditions, string(condition))
	}
	seen := "never"
	if cluster.ObservedAt != nil {
		seen = duration.HumanDuration(max(0, time.Since(*cluster.ObservedAt)))
	}
	return []any{
		cluster.ClusterName, cluster.CloudProvider, cluster.Region,
		installed[api.ComponentNameNa], installed[api.ComponentNameWa], cluster.PendingChanges,
		strings.Join(conditions, ","), seen, cluster.AccountID,
		strings.ReplaceAll(label.Set(cluster.Labels).String(), " ", ""), cluster.ClusterID,
	}
}

type fleetCommand struct{ selectorFlag }

func (fleetCommand) Help() string { return examples("fleet", "fleet -l env=prod") }

func (f fleetCommand) Run(c *Client) error {
	//nolint:bodyclose // The reply's reader closes it.
	fleet, err := data[api.Fleet](c.api.GetFleet(c.Context, &api.GetFleetParams{Selector: f.Selector}))
	if err != nil {
		return err
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(columns, "Clusters:\t%d\nNeed attention:\t%d\n", fleet.Total, fleet.NeedAttention)
	for _, condition := range slices.Sorted(maps.Keys(fleet.Conditions)) {
		_, _ = fmt.Fprintf(columns, "  %s\t%d\n", condition, fleet.Conditions[condition])
	}
	if len(fleet.Versions) > 0 {
		_, _ = fmt.Fprint(columns, "\nCOMPONENT\tPROVIDER\tVERSION\tCLUSTERS\n")
	}
	for _, count := range fleet.Versions {
		provider := cmp.Or(valueOf(count.Provider), "-")
		_, _ = fmt.Fprintf(columns, "%s\t%s\t%s\t%d\n", count.Component, provider, count.Version, count.Clusters)
	}
	_ = columns.Flush() // It writes to memory.
	return c.print(fleet, "%s", &text)
}
