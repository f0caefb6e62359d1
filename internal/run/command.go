package run

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// How long a command may wait to be started.
const (
	DefaultTTL = 2 * time.Hour
	MaxTTL     = 168 * time.Hour
	// unboundTTL is for the commands that name no cluster, whose tokens reach further.
	unboundTTL = 15 * time.Minute
)

// mostExports is the record's four, two pins, two options and the plan.
const mostExports = 9

// Command is a text to paste.
type Command struct {
	Text    string
	Expires time.Time
	Pins    map[values.Component]release.Pin
}

// Command returns one of a cluster's commands.
func (s *Service) Command(ctx context.Context, actor auth.Actor, clusterID uuid.UUID, kind Kind, ttl time.Duration, variant Variant) (Command, error) {
	target, err := s.clusters.Open(ctx, actor, clusterID, kind.Permission())
	if err != nil {
		return Command{}, err
	}
	basis, err := s.basisOf(ctx, target)
	if err != nil {
		return Command{}, err
	}
	return s.CommandFrom(basis, actor, kind, ttl, variant)
}

// Variant changes the exports of one command, as editing its lines would.
type Variant struct {
	// These two win over the settings, if they are set.
	EnableNodeAgent *bool
	StorageClass    string
	PlanOnly        bool
	// Provider, if set, is what the caller takes the cluster's to be.
	Provider values.Provider
}

func (v Variant) validate(target cluster.Cluster) error {
	if cmp.Or(v.Provider, target.Provider) != target.Provider {
		return refusal.Invalid.Errorf("Cluster %s is on %s, and the request is for another provider. Check the cluster's ID.", target.ID, target.Provider)
	}
	if v.StorageClass == "" {
		return nil
	}
	_, err := parseOptions(Form{"STORAGE_CLASS": v.StorageClass})
	return err
}

// CommandFrom is Command for a caller that has the Basis. It reads nothing more.
func (s *Service) CommandFrom(basis *Basis, actor auth.Actor, kind Kind, ttl time.Duration, variant Variant) (Command, error) {
	target := basis.cluster
	if err := cmp.Or(actor.RequireOn(target.ID, kind.Permission()), variant.validate(target)); err != nil {
		return Command{}, err
	}
	pins, err := pinsFor(target, kind, basis.catalog)
	if err != nil {
		return Command{}, err
	}
	content := claims{Kind: kind, Cluster: target.ID, Incarnation: target.Incarnation, Revision: target.Revision, Releases: map[values.Component]string{}}
	text := script.Command{Exports: make([]script.Export, 0, mostExports)}
	fields := target.Fields()
	for _, export := range values.RecordExports {
		text.Exports = append(text.Exports, script.Export{Name: export.Variable, Value: fields[export.Field]})
	}
	for _, component := range target.Provider.Components() {
		if pin, ok := pins[component]; ok {
			content.Releases[component] = pin.Release.Version
			text.Exports = append(text.Exports, script.Export{Name: component.Names().PinVariable, Value: pin.Version})
			text.Sample = text.Sample || pin.Release.Sample
		}
	}
	text.Exports = append(text.Exports, workloadExports(kind, target.Settings, variant)...)
	if variant.PlanOnly {
		text.Exports = append(text.Exports, script.Export{Name: "CLOUDPILOT_PLAN", Value: "true", Editable: true})
	}
	if kinds[kind].preRun {
		text.PreRun = target.Settings.PreRun()
	}
	if text.PreRun != "" && kind != Uninstall {
		for _, component := range kind.components(target.Provider) {
			if variable := component.Names().ValuesVariable; slices.Contains(target.Guards, variable) {
				text.Guards = append(text.Guards, variable)
			}
		}
	}
	if kinds[kind].postRun {
		text.PostRun = target.Settings.PostRun()
	}
	command, err := s.render(basis.key, actor, content, text, ttl)
	command.Pins = pins
	return command, err
}

// pinsFor returns the target of every component that has one, and refuses a kind that does not apply to the cluster.
func pinsFor(target cluster.Cluster, kind Kind, catalog release.Catalog) (map[values.Component]release.Pin, error) {
	switch {
	case kind == SendAutoscalerConfig:
		_, _, err := target.Settings.Autoscaler.ScalewayRequest(target.Fields())
		return nil, err
	case kind == InstallNA && !target.Provider.HasNA():
		return nil, refusal.Invalid.Errorf("There is no Node Autoscaler for %s clusters, only for aws, azure and gcp.", target.Provider)
	case kind == AutoUpgrade && !target.Settings.AllowsAutoUpgrade():
		return nil, refusal.Invalid.Errorf("Unattended upgrades are off for this cluster. Set autoUpgrade to true in its settings.")
	}
	pins, usable := map[values.Component]release.Pin{}, kind == Uninstall
	for _, component := range target.Provider.Components() {
		if pin, ok := target.Settings.Target(catalog, target.Provider.Slot(component)); ok {
			pins[component] = pin
			usable = usable || cmp.Or(kinds[kind].only, component) == component
		}
	}
	if !usable {
		return nil, refusal.Invalid.Errorf("The cluster's target release or channel (%s) has no %s chart. An admin can publish a release that has one; or change the channel or the target release.",
			target.Settings.FollowedChannel(), target.Provider.Slot(cmp.Or(kinds[kind].only, values.WA)))
	}
	return pins, nil
}

func workloadExports(kind Kind, settings cluster.Settings, variant Variant) []script.Export {
	if kind != InstallWA && kind != Upgrade {
		return nil
	}
	var exports []script.Export
	enable := cmp.Or(variant.EnableNodeAgent, settings.EnableNodeAgent)
	if enable != nil || kind == InstallWA {
		exports = append(exports, script.Export{Name: "ENABLE_NODE_AGENT", Value: strconv.FormatBool(enable == nil || *enable), Editable: true})
	}
	if class := cmp.Or(variant.StorageClass, settings.StorageClassName()); class != "" {
		exports = append(exports, script.Export{Name: "STORAGE_CLASS", Value: class})
	}
	return exports
}

// ConnectCommand returns the command that registers and binds the cluster of the current kube context.
func (s *Service) ConnectCommand(ctx context.Context, actor auth.Actor, provider values.Provider, name string, ttl time.Duration) (Command, error) {
	if err := cmp.Or(actor.Require(auth.Operate), cluster.Record{Provider: provider, Name: name}.ValidateName()); err != nil {
		return Command{}, err
	}
	exports := []script.Export{{Name: "CLOUD_PROVIDER", Value: string(provider)}, {Name: "CLUSTER_NAME", Value: name}}
	return s.renderUnbound(ctx, actor, claims{Kind: connect, Provider: provider, Name: name}, script.Command{Exports: exports}, ttl)
}

// ExchangeCommand returns the command that installs the Workload Autoscaler for whichever record is bound to the current kube context.
func (s *Service) ExchangeCommand(ctx context.Context, actor auth.Actor, ttl time.Duration) (Command, error) {
	if err := actor.Require(auth.Operate); err != nil {
		return Command{}, err
	}
	return s.renderUnbound(ctx, actor, claims{Kind: exchange}, script.Command{}, ttl)
}

func (s *Service) renderUnbound(ctx context.Context, actor auth.Actor, content claims, text script.Command, ttl time.Duration) (Command, error) {
	key, err := s.newestSigningKey(ctx)
	if err != nil {
		return Command{}, err
	}
	return s.render(key, actor, content, text, min(ttl, unboundTTL))
}

func (s *Service) render(key db.SigningKey, actor auth.Actor, content claims, text script.Command, ttl time.Duration) (command Command, err error) {
	content.Actor = actor.Credential()
	text.Purpose, text.Installer = kinds[content.Kind].purpose, kinds[content.Kind].installer
	text.ConsoleURL, text.Expires = s.publicURL, time.Now().Add(ttl)
	if actor.Until != nil && actor.Until.Before(text.Expires) {
		text.Expires = *actor.Until
	}
	if text.Token, err = sign(key, content, forCommand, text.Expires); err != nil {
		return Command{}, err
	}
	command.Expires = text.Expires
	command.Text, err = text.Render()
	return command, err
}
