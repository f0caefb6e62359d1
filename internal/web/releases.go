package web

import (
	"net/url"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// slotView is a place for a chart in a release.
type slotView struct {
	Slot  values.Slot
	Title string
}

var slots = []slotView{
	{values.Slot(values.AWS), "AWS"}, {values.Slot(values.Azure), "Azure"}, {values.Slot(values.GCP), "GCP"}, {values.WASlot, "Workload Autoscaler"},
}

type releasesView struct {
	paging.Page[*catalog.Release]
	Slots []slotView
}

func (v *visit) listReleases() (releasesView, error) {
	found, err := v.Releases.List(v.ctx, v.Actor, v.pageRequest("cursor", 50))
	return releasesView{found, slots}, err
}

func releasesPage(v *visit) error {
	view, err := v.listReleases()
	if err != nil {
		return err
	}
	return v.render("releases", view)
}

func publishRelease(v *visit) error {
	// A repository that hangs may leave the request no time to read this afterwards.
	view, err := v.listReleases()
	if err != nil {
		return err
	}
	published, err := v.Releases.Publish(v.ctx, v.Actor, v.postedRelease())
	if v.refused(err) {
		return v.render("releases", view)
	} else if err != nil {
		return err
	}
	return v.redirect("/releases/" + url.PathEscape(published.Version))
}

func (v *visit) postedRelease() store.Draft {
	draft := store.Draft{
		Version: v.Field("version"), Channel: catalog.Channel(v.Field("channel")),
		Charts: map[values.Slot]store.Source{},
	}
	for _, slot := range values.Slots {
		field := func(name string) string { return v.Field(string(slot) + "." + name) }
		if field("repository")+field("name")+field("version") != "" {
			draft.Charts[slot] = store.Source{Profile: field("profile"), Source: repository.Source{
				Repository: field("repository"), Name: field("name"), Version: field("version"),
				Username: v.Field("username"), Password: v.r.PostForm.Get("password"),
				CACertificate: v.Field("caCertificate"), PlainHTTP: field("plainHTTP") != "",
			}}
		}
	}
	return draft
}

type releaseView struct {
	*catalog.Release
	Slots    []slotView
	Findings []findingView
	Impact   paging.Page[fleet.Impact]
}

func releasePage(v *visit) (err error) {
	view := releaseView{Slots: slots}
	if view.Release, err = v.Releases.Get(v.ctx, v.Actor, v.param("version")); err != nil {
		return err
	}
	findings, err := v.Releases.Findings(v.ctx, view.Release)
	if err != nil {
		return err
	}
	for i := range findings {
		findings[i].Message = labelSubject(findings[i].Message)
	}
	view.Findings = viewsOf(findings)
	if v.CanReadShell() {
		if view.Impact, err = v.Fleet.Impact(v.ctx, v.Actor, view.Version, v.pageRequest("cursor", 200)); err != nil {
			return err
		}
	}
	return v.render("release", view)
}
