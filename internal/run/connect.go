package run

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Connect registers and binds the cluster that reports. If the cluster does not tell all that its ID needs,
// the first answer names what to ask the cloud's CLI.
func (s *Service) Connect(ctx context.Context, caller Caller, form Form) (reply Reply, err error) {
	if caller.claims.Kind != connect {
		return Reply{}, errWrongKind
	}
	// A record's name never changes, so an edit must not be passed over in silence.
	if form["CLOUD_PROVIDER"] != string(caller.claims.Provider) || form["CLUSTER_NAME"] != caller.claims.Name {
		return Reply{}, refusal.Invalid.Errorf("CLOUD_PROVIDER or CLUSTER_NAME was edited: this command connects the %s cluster %q. For another, get a new command.",
			caller.claims.Provider, caller.claims.Name)
	}
	seen, err := parseFacts(form["facts"])
	if err != nil {
		return Reply{}, err
	}
	clues := clues{form: form, facts: seen}
	found := clues.record(caller.claims.Provider, caller.claims.Name)
	if len(clues.wanted) > 0 && form["consulted"] == "" {
		reply.set("consult", strings.Join(clues.wanted, " "))
		return reply, nil
	}
	connected, err := s.clusters.Connect(ctx, caller.actor, found, seen.kubeSystemUID, seen.nodes)
	if err != nil {
		return Reply{}, err
	}
	reply.note("Connected %s (%s, %s) as cluster %s.", connected.Name, connected.Provider, connected.Region, connected.ID)
	return reply, nil
}

// Exchange answers with the Workload Autoscaler command of the record that is bound to the cluster that reports.
func (s *Service) Exchange(ctx context.Context, caller Caller, form Form) (reply Reply, err error) {
	if caller.claims.Kind != exchange {
		return Reply{}, errWrongKind
	}
	chosen, err := parseOptions(form)
	if err != nil {
		return Reply{}, err
	}
	seen, err := parseFacts(form["facts"])
	if err != nil {
		return Reply{}, err
	}
	target, err := s.clusters.BoundTo(ctx, caller.actor, seen.kubeSystemUID)
	if err != nil {
		return Reply{}, err
	}
	// An exchange must not stretch the token's life by more than it takes to run Pre Run.
	ttl := max(time.Until(caller.claims.ExpiresAt.Time), 5*time.Minute)
	basis, err := s.basisOf(ctx, target)
	if err != nil {
		return Reply{}, err
	}
	command, err := s.CommandFrom(basis, caller.actor, InstallWA, ttl, Variant{EnableNodeAgent: chosen.EnableNodeAgent, StorageClass: chosen.StorageClass})
	reply.set("command", strings.TrimSuffix(command.Text, "\n"))
	return reply, err
}

var (
	eksClusterARN   = regexp.MustCompile(`^arn:[\w-]+:eks:([^:]+):(\d+):cluster/`)
	eksctlCluster   = regexp.MustCompile(`\.([a-z]{2}[a-z-]+\d)\.eksctl\.io$`)
	azureProviderID = regexp.MustCompile(`(?i)^azure:///subscriptions/([^/]+)/`)
	gceProviderID   = regexp.MustCompile(`^gce://([^/]+)/`)
	gkeCluster      = regexp.MustCompile(`^gke_([^_]+)_(([a-z]+-[a-z]+\d+)[^_]*)_`)
)

// clues are what a connecting cluster and its terminal give away. The user's word comes first, then the cluster's, then a CLI's.
type clues struct {
	form  Form
	facts facts
	// wanted lists the CLI answers that would fill a gap.
	wanted []string
}

func (c *clues) record(provider values.Provider, name string) cluster.Record {
	found := cluster.Record{
		Provider: provider, Name: name, Region: c.given("CLOUDPILOT_REGION"), AccountID: c.given("CLOUDPILOT_ACCOUNT_ID"),
		ProjectID: c.given("CLOUDPILOT_PROJECT_ID"), Location: c.given("CLOUDPILOT_LOCATION"),
	}
	// A Universal record's region is any label, so the nodes' region must not keep one from being recognised.
	if provider != values.Universal {
		found.Region = cmp.Or(found.Region, cluster.RegionOf(c.facts.nodes))
	}
	kubeconfig := c.given("kubeconfig-cluster")
	switch provider {
	case values.AWS:
		found.Region = c.orAsk("aws-region", found.Region, group(eksClusterARN, kubeconfig, 1), group(eksctlCluster, kubeconfig, 1),
			c.given("AWS_REGION"), c.given("AWS_DEFAULT_REGION"))
		found.AccountID = c.orAsk("aws-account", found.AccountID, group(eksClusterARN, kubeconfig, 2))
	case values.Azure:
		found.AccountID = c.orAsk("azure-subscription", found.AccountID, group(azureProviderID, c.facts.providerID, 1))
	case values.GCP:
		found.Region = c.orAsk("gcp-region", found.Region, group(gkeCluster, kubeconfig, 3))
		found.AccountID = cmp.Or(found.AccountID, c.facts.kubeSystemUID)
		found.ProjectID = c.orAsk("gcp-project", found.ProjectID, group(gceProviderID, c.facts.providerID, 1), group(gkeCluster, kubeconfig, 1))
		found.Location = cmp.Or(found.Location, group(gkeCluster, kubeconfig, 2))
	case values.Scaleway:
		found.AccountID = c.orAsk("scaleway-project", found.AccountID, c.given("SCW_DEFAULT_PROJECT_ID"))
	case values.Universal:
	}
	return found
}

func (c *clues) given(name string) string { return strings.TrimSpace(c.form[name]) }

// orAsk returns the first thing that is known, or else the CLI's answer.
func (c *clues) orAsk(hint string, known ...string) string {
	if value := cmp.Or(known...); value != "" {
		return value
	}
	c.wanted = append(c.wanted, hint)
	return c.given(hint)
}

func group(pattern *regexp.Regexp, text string, number int) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[number]
	}
	return ""
}
