package web

import (
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func usesSamples(found fleet.Overview) bool {
	return slices.ContainsFunc(found.Components, func(status fleet.Status) bool { return status.Target != nil && status.Target.Release.Sample })
}

// UsesSamples reports whether a target of the page's cluster is a sample chart.
func (v *visit) UsesSamples() bool { return usesSamples(*v.Cluster) }

// TrustSubject returns the ServiceAccount that the cloud identity of the page's cluster has to trust. It is "" where
// there is none, or none that is known yet: an adoption keeps the one that its release has.
func (v *visit) TrustSubject() string {
	if v.Cluster.Identity == "" || v.Cluster.Adoptable() {
		return ""
	}
	result, _ := v.Settings.Check(v.ctx, v.Actor, v.Cluster.ID, settings.Draft{}) // The page is of use without it.
	return result.Previews[component.NA].TrustSubject
}

type addClusterView struct {
	Connect *shownCommand
	// Effect is that of the record's labels, once they have been checked.
	Effect *labelEffect
}

// addClusterPage shows both ways to add one, and the connect command once it has a name for it.
func addClusterPage(v *visit) (err error) {
	var view addClusterView
	if v.r.Form.Has("connect") {
		provider := values.Provider(v.Field("provider"))
		view.Connect, err = v.show(v.Commands.Connect(v.ctx, v.Actor, provider, v.Field("connect"), command.DefaultTTL))
	}
	if err != nil && !v.refused(err) {
		return err
	}
	return v.render("add-cluster", view)
}

func addCluster(v *visit) error {
	record := cluster.Record{
		Name: v.Field("clusterName"), Provider: values.Provider(v.Field("cloudProvider")), Region: v.Field("region"),
		AccountID: v.Field("accountID"), ProjectID: v.Field("projectID"),
	}
	var outcome changeset.Outcome
	var err error
	options := v.labelOptions()
	if record.Labels, err = v.typedLabels(); err == nil {
		outcome, err = v.Changes.AddCluster(v.ctx, v.Actor, record, options)
	}
	switch {
	case err == nil && !options.DryRun:
		return v.redirect("/clusters/" + record.DeriveID().String() + "/settings")
	case err != nil && !v.refused(err):
		return err
	default:
		return v.render("add-cluster", addClusterView{Effect: effectOf(outcome, err)})
	}
}

func confirmUnbind(v *visit) error { return v.render("unbind", nil) }

func unbindCluster(v *visit) error {
	if err := v.Changes.UnbindCluster(v.ctx, v.Actor, v.Cluster.ID); err != nil {
		return err
	}
	return v.redirect(v.ClusterPath() + "/settings")
}

func confirmDelete(v *visit) error { return v.render("delete", nil) }

func deleteCluster(v *visit) error {
	if v.Field("name") != v.Cluster.Name {
		v.refused(refusal.Invalid.Errorf("That is not this cluster's name, so nothing was deleted."))
		return confirmDelete(v)
	}
	if err := v.Changes.DeleteCluster(v.ctx, v.Actor, v.Cluster.ID); err != nil {
		return err
	}
	return v.redirect("/")
}
