package web

import (
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

type clustersView struct {
	paging.Page[fleet.Overview]
	LastRuns map[uuid.UUID]*run.Run
	Filtered bool
	Samples  bool
}

func clustersPage(v *visit) (err error) {
	filter := fleet.Filter{Search: v.Field("search"), Provider: values.Provider(v.Field("provider"))}
	view := clustersView{Filtered: filter.Narrows() || v.Field("cursor") != ""}
	if view.Page, err = v.Fleet.List(v.ctx, v.Actor, filter, v.pageRequest("cursor", 50)); err != nil {
		return err
	}
	var ids []uuid.UUID
	for _, found := range view.Items {
		ids, view.Samples = append(ids, found.ID), view.Samples || usesSamples(found)
	}
	if view.LastRuns, err = v.Runs.Latest(v.ctx, v.Actor, ids); err != nil {
		return err
	}
	return v.render("clusters", view)
}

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

// addClusterPage shows both ways to add one, and the connect command once it has a name for it.
func addClusterPage(v *visit) error {
	if !v.r.Form.Has("connect") {
		return v.render("add-cluster", nil)
	}
	shown, err := v.show(v.Commands.Connect(v.ctx, v.Actor, values.Provider(v.Field("provider")), v.Field("connect"), command.DefaultTTL))
	if v.refused(err) {
		return v.render("add-cluster", nil)
	} else if err != nil {
		return err
	}
	return v.render("add-cluster", shown)
}

func addCluster(v *visit) error {
	added, err := v.Changes.AddCluster(v.ctx, v.Actor, cluster.Record{
		Name: v.Field("clusterName"), Provider: values.Provider(v.Field("cloudProvider")), Region: v.Field("region"),
		AccountID: v.Field("accountID"), ProjectID: v.Field("projectID"),
	}, changeset.Options{})
	if v.refused(err) {
		return v.render("add-cluster", nil)
	} else if err != nil {
		return err
	}
	return v.redirect("/clusters/" + added.Clusters[0].After.ID.String() + "/settings")
}

func statusPage(v *visit) error { return v.render("status", nil) }

func confirmUnbind(v *visit) error { return v.render("unbind", nil) }

func unbindCluster(v *visit) error {
	if err := v.Clusters.Unbind(v.ctx, v.Actor, v.Cluster.ID); err != nil {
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
	if err := v.Clusters.Delete(v.ctx, v.Actor, v.Cluster.ID); err != nil {
		return err
	}
	return v.redirect("/")
}
