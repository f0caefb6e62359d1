package command

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Command is a command with its token, ready to be rendered.
type Command struct {
	script.Command
	Kind plan.Kind
	// Pins holds the chart of each component that has a target.
	Pins map[component.Name]catalog.Pin
}

// releases returns the release that each component's chart comes from.
func (c Command) releases() map[component.Name]string {
	releases := map[component.Name]string{}
	for name, pin := range c.Pins {
		releases[name] = pin.Release.Version
	}
	return releases
}

// Variant changes the exports of one command, as editing its lines would.
type Variant struct {
	// These two win over the settings, if they are set.
	EnableNodeAgent *bool
	StorageClass    string
	PlanOnly        bool
	// Provider, if set, is the provider that the caller expects the cluster to have. Terraform always says it.
	Provider values.Provider
}

func (v Variant) validate(id uuid.UUID, provider values.Provider) error {
	if cmp.Or(v.Provider, provider) != provider {
		return refusal.Invalid.Errorf("Cluster %s is on %s, and the request is for another provider. Check the cluster's ID.", id, provider)
	}
	if v.StorageClass == "" {
		return nil
	}
	_, err := inputs.Require(map[string]string{"STORAGE_CLASS": v.StorageClass})
	return err
}

// ForCluster returns one of a cluster's commands.
func (s *Service) ForCluster(ctx context.Context, actor auth.Actor, id uuid.UUID, kind plan.Kind, ttl time.Duration, variant Variant) (Command, error) {
	row, err := s.open(ctx, actor, id, Permission(kind))
	if err != nil {
		return Command{}, err
	}
	record, errRecord := cluster.RecordOf(row.Cluster)
	current, errCurrent := s.settings.CurrentOf(ctx, s.db.Queries, row.Cluster)
	if err := cmp.Or(errRecord, errCurrent); err != nil {
		return Command{}, err
	}
	published, err := s.releases.CatalogOf(ctx, row.CatalogRevision)
	if err != nil {
		return Command{}, err
	}
	desired := settings.Resolve(record, current, published)
	if err := cmp.Or(variant.validate(id, desired.Provider), checkApplies(kind, desired)); err != nil {
		return Command{}, err
	}
	command := describe(kind, desired, variant)
	command.Authors = current.Authors.Of(command.PreRun, command.PostRun)
	claims := Claims{
		Cluster: id, Incarnation: row.Cluster.Incarnation, Revision: desired.Revision, RecordRevision: desired.RecordRevision,
		Sets: row.Cluster.ValueSets, Releases: command.releases(), ForTerraform: variant.Provider != "",
	}
	return s.signed(command, row.SigningKey, actor, claims, ttl)
}

// open returns what a cluster's commands are made from, to an actor who has the permission on it.
func (s *Service) open(ctx context.Context, actor auth.Actor, id uuid.UUID, permission auth.Permission,
) (row db.ClusterListForCommandsRow, err error) {
	if err := actor.Require(permission); err != nil {
		return row, err
	}
	_, err = cluster.Read(ctx, actor, id, func(ctx context.Context, id uuid.UUID) (_ db.Cluster, err error) {
		row, err = s.clusters.Get(ctx, id)
		return row.Cluster, err
	})
	return row, err
}

// Connect returns the command that registers and binds the cluster of the current kube context.
func (s *Service) Connect(ctx context.Context, actor auth.Actor, provider values.Provider, name string, ttl time.Duration) (Command, error) {
	if err := cmp.Or(actor.Require(auth.Operate), cluster.Record{Provider: provider, Name: name}.ValidateName()); err != nil {
		return Command{}, err
	}
	command := Command{Kind: plan.Connect}
	command.Exports = []script.Export{{Name: "CLOUD_PROVIDER", Value: string(provider)}, {Name: "CLUSTER_NAME", Value: name}}
	return s.signUnbound(ctx, command, actor, Claims{Provider: provider, Name: name}, ttl)
}

// Exchange returns the command that installs the Workload Autoscaler for whichever record is bound to the current kube context.
func (s *Service) Exchange(ctx context.Context, actor auth.Actor, ttl time.Duration) (Command, error) {
	if err := actor.Require(auth.Operate); err != nil {
		return Command{}, err
	}
	return s.signUnbound(ctx, Command{Kind: plan.Exchange}, actor, Claims{}, ttl)
}

func (s *Service) signUnbound(ctx context.Context, command Command, actor auth.Actor, claims Claims, ttl time.Duration) (Command, error) {
	key, err := newestSigningKey(ctx, s.db.Queries)
	if err != nil {
		return Command{}, err
	}
	return s.signed(command, key, actor, claims, min(ttl, unboundTTL))
}

// signed gives a command the console's address and its token, which ends no later than the actor's key or login.
func (s *Service) signed(command Command, key db.SigningKey, actor auth.Actor, claims Claims, ttl time.Duration) (_ Command, err error) {
	command.Purpose, command.ConsoleURL, command.Expires = kinds[command.Kind].purpose, s.publicURL, time.Now().Add(ttl)
	if actor.Until != nil && actor.Until.Before(command.Expires) {
		command.Expires = *actor.Until
	}
	claims.ActorID, claims.Kind, claims.HasBootstrap = actor.Credential(), command.Kind, true
	command.Token, err = sign(s.db.Keys(), key, claims, forCommand, command.Expires)
	return command, err
}

// Text returns a command as the text to paste. Just after the first start of a new version, it waits until the
// runners are stored, so that no command pins one that another replica could not serve.
func (s *Service) Text(ctx context.Context, command Command) (_ string, err error) {
	if command.BootstrapSHA256, err = s.downloads.Bootstrap(ctx, command.Kind); err != nil {
		return "", err
	}
	return command.Render()
}
