package changeset

import (
	"cmp"
	"context"
	"maps"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// Both passes call these rules, so they hold under the lock too, and before anything is written or proposed.

// Needs returns what it takes to make a change that needs a permission. Whoever reads values may ask for a dry run.
// A limit to some clusters holds for that as well.
func (o Options) Needs(permission auth.Permission) auth.Permission {
	if o.DryRun {
		return auth.ReadShell
	}
	return permission
}

// authorize refuses what can be refused before anything is read.
func (r Request) authorize(actor auth.Actor) error {
	if err := actor.Require(r.Needs(auth.EditValues)); err != nil {
		return err
	}
	if len(r.Sets) > 0 {
		return MayChangeSets(actor, r.Options)
	}
	for _, edit := range r.Clusters {
		if err := cluster.RefuseOther(actor, edit.ID); err != nil {
			return err
		}
	}
	return nil
}

// MayChangeSets refuses an actor who may change no value set.
func MayChangeSets(actor auth.Actor, options Options) error {
	return cmp.Or(actor.Require(options.Needs(auth.EditValues)), refuseOneCluster(actor))
}

// MayChangeLabels refuses an actor who may change no cluster's labels.
func MayChangeLabels(actor auth.Actor, options Options) error {
	return cmp.Or(actor.Require(options.Needs(auth.Operate)), refuseOneCluster(actor))
}

func refuseOneCluster(actor auth.Actor) error {
	if actor.ClusterID == nil {
		return nil
	}
	return refusal.Forbidden.Errorf("A key that is limited to one cluster can change neither value sets nor labels.")
}

// CheckOwnSet refuses a set that could reach a cluster which the actor does not see, now or later.
func CheckOwnSet(actor auth.Actor, content valueset.Content) error {
	if actor.Covers(content.Selector) {
		return nil
	}
	return refusal.Forbidden.Errorf("You are limited to the clusters that match %q, and the set's selector could "+
		"match others. Add %[1]q to it.", actor.Selector)
}

// permitSet refuses an edit of a set that is not the actor's own, before or after. before is zero for a new set.
func (c *change) permitSet(edit SetEdit, before valueset.Set, view valueset.View) error {
	isOthers := before.Name != "" && !c.actor.Covers(before.Selector)
	errOthers := refusal.Forbidden.Errorf("You are limited to the clusters that match %q, and value set %.80s is not "+
		"only for those. Make a set of your own, under another name.", c.actor.Selector, edit.Name)
	switch {
	case isOthers && view.Reads(before):
		return errOthers
	// Of a set that the actor does not see, the answer tells only what it has to: that the name is taken.
	case isOthers && edit.Content == nil:
		return valueset.ErrNotFound
	case isOthers:
		return cmp.Or(CheckOwnSet(c.actor, *edit.Content), errOthers)
	case edit.Content != nil:
		return CheckOwnSet(c.actor, *edit.Content)
	}
	return nil
}

// permitRecord refuses what becomes of a cluster's record and binding, with the value sets that it then has.
func (p *pass) permitRecord(ctx context.Context, t target) error {
	if !t.Added && !t.RecordChanged && !t.Deleted && !t.Unbound {
		return nil
	}
	if err := p.actor.Require(p.request.Needs(auth.Operate)); err != nil || t.Deleted {
		return err
	}
	relabelled := t.Added && len(t.After.Labels) > 0 || !maps.Equal(t.Before.Labels, t.After.Labels)
	if relabelled {
		if err := MayChangeLabels(p.actor, p.request.Options); err != nil {
			return err
		}
	} else if !t.Added {
		return nil
	}
	if err := t.After.CheckWithin(p.actor); err != nil {
		return err
	}
	return p.view.CheckGains(ctx, t.After.Selectable(), t.After.Sets)
}

// permitSettings refuses a cluster's new settings.
func (p *pass) permitSettings(t target) error {
	if p.request.DryRun {
		return nil
	}
	return t.Before.Settings.Permit(p.actor, t.After.Settings)
}
