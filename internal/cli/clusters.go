package cli

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/oapi-codegen/nullable"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
)

type clusterCommands struct {
	List        listClusters  `cmd:"" help:"List clusters, with their labels, versions and conditions."`
	Get         getCluster    `cmd:"" help:"Show a cluster's record."`
	Add         addCluster    `cmd:"" help:"Add a cluster's record."`
	Change      changeCluster `cmd:"" help:"Change a record's optional fields. An empty value unsets one."`
	Label       labelCluster  `cmd:"" help:"Set and remove a cluster's labels."`
	Edits       listEdits     `cmd:"" help:"List the edits of a record, newest first."`
	Retry       retryCluster  `cmd:"" help:"Let the agent try again a change that failed or was rolled back."`
	ForgetAgent forgetAgent   `cmd:"" help:"Forget an agent that was removed, so that the cluster is not silent."`
	Unbind      unbindCluster `cmd:"" help:"Free a record for a rebuilt cluster."`
	Delete      deleteCluster `cmd:"" help:"Delete a record with its settings and runs, and revoke its keys."`
}

func (clusterCommands) Help() string {
	return examples(
		"clusters list -l env=prod --condition pending",
		"clusters list --sort attention --limit 10",
		"clusters add prod --provider aws --region us-west-2 --account 111122223333 --label env=prod",
		"clusters label prod team=payments canary- --dry-run",
		"clusters change prod --identity arn:aws:iam::111122223333:role/autoscaler",
		"clusters change prod --na-release kube-system/karpenter",
		"clusters delete prod --yes")
}

type getCluster struct{ clusterArgument }

func (g getCluster) Run(c *Client) error {
	return c.describe(onCluster[api.Cluster](c, g.Cluster, func(id string) (*http.Response, error) { return c.api.GetCluster(c.Context, id) }))
}

type optionalFields struct {
	Project           *string      `help:"The project, which GCP needs."`
	Location          *string      `help:"The zone of a zonal cluster."`
	Identity          *string      `help:"The role ARN, client ID or service account that the Node Autoscaler runs as."`
	ProviderClusterID *string      `name:"provider-cluster-id" help:"The cloud's own ID for the cluster."`
	NARelease         *helmRelease `name:"na-release" placeholder:"NAMESPACE/NAME" help:"The Node Autoscaler's Helm release."`
	WARelease         *helmRelease `name:"wa-release" placeholder:"NAMESPACE/NAME" help:"The Workload Autoscaler's Helm release."`
}

// helmRelease is NAMESPACE/NAME, or empty for the default.
type helmRelease string

// Validate is called by the flag parser.
func (r helmRelease) Validate() error {
	if namespace, name, _ := strings.Cut(string(r), "/"); r != "" && (namespace == "" || name == "") {
		return errors.New("a Helm release is written NAMESPACE/NAME, such as kube-system/karpenter")
	}
	return nil
}

func (r *helmRelease) draft() *api.HelmReleaseDraft {
	if r == nil {
		return nil
	}
	namespace, name, _ := strings.Cut(string(*r), "/")
	return &api.HelmReleaseDraft{Name: given(&name), Namespace: given(&namespace)}
}

// helmReleases is nil if neither flag was given.
func (f optionalFields) helmReleases() *api.HelmReleasesDraft {
	if f.NARelease == nil && f.WARelease == nil {
		return nil
	}
	return &api.HelmReleasesDraft{Na: given(f.NARelease.draft()), Wa: given(f.WARelease.draft())}
}

type addCluster struct {
	Name     string       `arg:"" help:"The cluster's name."`
	Provider api.Provider `required:"" enum:"aws,azure,gcp,scaleway,universal" help:"One of ${enum}."`
	Region   string       `required:"" help:"Its region."`
	Account  string       `required:"" help:"The AWS account, Azure subscription or Scaleway project. On GCP the kube-system UID, and on Universal any label."`
	Labels   []string     `name:"label" aliases:"labels" placeholder:"KEY=VALUE" help:"Its labels."`
	optionalFields
	labelCheckFlags
}

func (a addCluster) Run(c *Client) error {
	labels, err := label.Parse(strings.Join(a.Labels, ","))
	if err != nil {
		return exitError{ExitUsage, err}
	}
	record := api.NewCluster{
		ClusterName: a.Name, CloudProvider: a.Provider, Region: a.Region, AccountID: a.Account,
		ProjectID: a.Project, ClusterLocation: a.Location, Identity: a.Identity, ProviderClusterID: a.ProviderClusterID,
		HelmReleases: a.helmReleases(),
	}
	if len(labels) > 0 {
		record.Labels = new(map[string]string(labels))
	}
	//nolint:bodyclose // The reply's reader closes it.
	added, err := data[api.Cluster](c.api.AddCluster(c.Context, record, a.editors()...))
	if err != nil {
		return c.reportRefusal(err, nil)
	}
	if a.DryRun {
		return c.done(c.print(added, "%s", checkLines(added)), "Nothing was saved.")
	}
	// Scripts take the whole of the output for the ID.
	if findings := groupedFindingLines(valueOf(added.Findings), nil); findings != "" && !c.JSON {
		c.remark("%s", strings.TrimSuffix(findings, "\n"))
	}
	return c.print(added, "%s\n", added.ClusterID)
}

type changeCluster struct {
	clusterArgument
	optionalFields
	BaseRecordRevision *int64 `placeholder:"N" help:"Refuse unless this is the record's current revision."`
	proposeFlags
}

func (h changeCluster) Run(c *Client) error {
	patch := api.ClusterPatch{
		BaseRecordRevision: h.BaseRecordRevision,
		ProjectID:          given(h.Project),
		ClusterLocation:    given(h.Location),
		Identity:           given(h.Identity),
		ProviderClusterID:  given(h.ProviderClusterID),
		HelmReleases:       given(h.helmReleases()),
	}
	return c.describe(onCluster[api.Cluster](c, h.Cluster, func(id string) (*http.Response, error) { return c.api.ChangeCluster(c.Context, id, patch) }))
}

type listEdits struct {
	clusterArgument
	limitFlag
}

func (l listEdits) Run(c *Client) error {
	id, err := c.clusterID(l.Cluster)
	if err != nil {
		return err
	}
	found, err := collect[api.ClusterEdit](l.Limit, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.ListClusterEdits(c.Context, id, &api.ListClusterEditsParams{Cursor: cursor, Limit: size})
	})
	if err != nil {
		return err
	}
	return table(c.Session, found, "REVISION SAVED AUTHOR CHANGES", func(edit api.ClusterEdit) []any {
		var changes []string
		for _, change := range edit.Changes {
			changes = append(changes, fmt.Sprintf("%s: %q to %q", change.Field, change.From, change.To))
		}
		return []any{edit.RecordRevision, edit.CreatedAt, authorText(edit.Author, edit.Approver), strings.Join(changes, ", ")}
	})
}

// given leaves a field out of a request if its flag was left out.
func given[T any](flag *T) (field nullable.Nullable[T]) {
	if flag != nil {
		field.Set(*flag)
	}
	return field
}

type unbindCluster struct {
	clusterArgument
	proposeFlags
}

func (u unbindCluster) Run(c *Client) error {
	_, err := onCluster[any](c, u.Cluster, func(id string) (*http.Response, error) { return c.api.UnbindCluster(c.Context, id) })
	return c.done(err, "Unbound %s.", u.Cluster)
}

type deleteCluster struct {
	clusterArgument
	Yes bool `short:"y" help:"Confirm it. It cannot be undone."`
	proposeFlags
}

func (d deleteCluster) Run(c *Client) error {
	if !d.Yes && !d.Propose {
		return exitError{ExitUsage, errors.New("this deletes the cluster's settings and history for good; add --yes to confirm")}
	}
	_, err := onCluster[any](c, d.Cluster, func(id string) (*http.Response, error) { return c.api.DeleteCluster(c.Context, id) })
	return c.done(err, "Deleted %s. What is installed stays in the cluster.", d.Cluster)
}

// examples makes a verb's help. An indented line is shown as it is.
func examples(lines ...string) string {
	text := "Examples:\n"
	for _, line := range lines {
		text += "\n  cloudpilot-console " + line
	}
	return text
}
