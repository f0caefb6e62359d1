package web

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const impactPageSize = 200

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
	// Trial is the form's release, once it has been tried. TrialDigest lets the same form publish it.
	Trial       *releaseView
	TrialDigest string
	// SealedPassword takes the password from one sending of the form to the next.
	SealedPassword string
}

func (v *visit) listReleases() (releasesView, error) {
	found, err := v.Releases.List(v.ctx, v.Actor, v.pageRequest("cursor", 50))
	return releasesView{Page: found, Slots: slots}, err
}

func releasesPage(v *visit) error {
	view, err := v.listReleases()
	if err != nil {
		return err
	}
	return v.render("releases", view)
}

// publishRelease publishes only what the page has just shown a trial of. Any other form is tried.
func publishRelease(v *visit) error {
	// A repository that hangs may leave the request no time to read this afterwards.
	view, err := v.listReleases()
	if err != nil {
		return err
	}
	password := v.r.PostForm.Get("password")
	if password == "" && v.Field("username") != "" {
		password = v.unseal(v.Field("sealedPassword"))
	}
	view.SealedPassword, view.TrialDigest = v.seal(password), digestOf(v.postedRelease(""))
	send, confirmed := v.Releases.Try, v.Field("publish") == view.TrialDigest
	if confirmed {
		send = v.Releases.Publish
	}
	release, err := send(v.ctx, v.Actor, v.postedRelease(password))
	switch {
	case v.refused(err):
		return v.render("releases", view)
	case err != nil:
		return err
	case confirmed:
		return v.redirect(releasePath(release))
	}
	trial, err := v.viewRelease(release, paging.Request{Limit: impactPageSize})
	if err != nil {
		return err
	}
	view.Trial = &trial
	return v.render("releases", view)
}

func releasePath(release *catalog.Release) string {
	return "/releases/" + url.PathEscape(release.Version)
}

// digestOf tells one form from another, so that only what was checked is carried out. It is shown, so the form must
// hold no password.
func digestOf(form any) string {
	encoded, _ := json.Marshal(form) // It holds only text, numbers and flags.
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

func (v *visit) postedRelease(password string) store.Draft {
	draft := store.Draft{
		Version: v.Field("version"), Channel: catalog.Channel(v.Field("channel")),
		Charts: map[values.Slot]store.Source{},
	}
	for _, slot := range values.Slots {
		field := func(name string) string { return v.Field(string(slot) + "." + name) }
		if field("repository")+field("name")+field("version")+field("upgradesFrom") == "" {
			continue
		}
		draft.Charts[slot] = store.Source{
			Profile: field("profile"), UpgradesFrom: field("upgradesFrom"),
			Source: repository.Source{
				Repository: field("repository"), Name: field("name"), Version: field("version"),
				Username: v.Field("username"), Password: password,
				CACertificate: v.Field("caCertificate"), PlainHTTP: field("plainHTTP") != "",
			},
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

func (v *visit) viewRelease(release *catalog.Release, impact paging.Request) (releaseView, error) {
	findings, err := v.Releases.Findings(v.ctx, release)
	if err != nil {
		return releaseView{}, err
	}
	for i := range findings {
		findings[i].Message = labelSubject(findings[i].Message)
	}
	view := releaseView{Release: release, Slots: slots, Findings: viewsOf(findings)}
	if v.CanReadShell() {
		view.Impact, err = v.Fleet.Impact(v.ctx, v.Actor, release, impact)
	}
	return view, err
}

func releasePage(v *visit) error {
	release, err := v.Releases.Get(v.ctx, v.Actor, v.param("version"))
	if err != nil {
		return err
	}
	view, err := v.viewRelease(release, v.pageRequest("cursor", impactPageSize))
	if err != nil {
		return err
	}
	return v.render("release", view)
}

func changeRelease(v *visit) error {
	var change store.Change
	if channel := catalog.Channel(v.Field("channel")); channel != "" {
		change.Channel = &channel
	}
	if withdrawn, err := strconv.ParseBool(v.Field("withdrawn")); err == nil {
		change.Withdrawn = &withdrawn
	}
	changed, err := v.Releases.Change(v.ctx, v.Actor, v.param("version"), change)
	if err != nil {
		return err
	}
	return v.redirect(releasePath(changed))
}
