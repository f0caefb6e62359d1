package web

import (
	"crypto/rand"
	"slices"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/notify"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const deliveriesShown = 25

// eventMeanings say when each type of event is sent.
var eventMeanings = map[notify.Type]string{
	notify.RunFailed:        "A run fails, unless it is a plan.",
	notify.RunStalled:       "A run stops reporting.",
	notify.ClusterDrifted:   "A cluster is found edited by hand.",
	notify.ClusterUnhealthy: "A component is found not ready.",
	notify.ClusterSilent:    "An agent stops reporting.",
	notify.RolloutHalted:    "A failure halts a rollout.",
	notify.RolloutPaused:    "A rollout pauses.",
	notify.RolloutSucceeded: "A rollout succeeds.",
	notify.ProposalOpened:   "A change waits for a second person.",
}

func (s *Site) mountWebhooks(router chi.Router) {
	router.Get("/webhooks", s.page(auth.Administer, webhooksPage))
	router.Post("/webhooks", s.page(auth.Administer, createWebhook))
	router.Get("/webhooks/{id}", s.page(auth.Administer, webhookPage))
	router.Post("/webhooks/{id}/test", s.page(auth.Administer, testWebhook))
	router.Post("/webhooks/{id}/delete", s.page(auth.Administer, deleteWebhook))
}

type webhooksView struct {
	paging.Page[notify.Webhook]
	Latest  map[uuid.UUID]*notify.Delivery
	Choices []eventChoice
	// Made is the webhook that the posted form made, now or when it was sent before.
	Made *notify.Webhook
	// Token lets the form make one webhook, however often it is sent.
	Token string
}

type eventChoice struct {
	Type    notify.Type
	Meaning string
	Checked bool
}

func webhooksPage(v *visit) error { return v.renderWebhooks(nil) }

func (v *visit) renderWebhooks(made *notify.Webhook) (err error) {
	view := webhooksView{Made: made, Token: rand.Text()}
	if view.Page, err = v.Webhooks.List(v.ctx, v.Actor, paging.Request{Limit: notify.MaxWebhooks}); err != nil {
		return err
	}
	if view.Latest, err = v.Webhooks.Latest(v.ctx, v.Actor); err != nil {
		return err
	}
	for _, each := range notify.Types {
		checked := slices.Contains(v.r.Form["events"], string(each))
		view.Choices = append(view.Choices, eventChoice{Type: each, Meaning: eventMeanings[each], Checked: checked})
	}
	return v.render("webhooks", view)
}

func createWebhook(v *visit) error {
	wanted := notify.NewWebhook{URL: v.Field("url"), Events: v.r.Form["events"]}
	form := auth.Form{Token: v.Field("token"), LoginToken: v.cookie(loginCookie)}
	made, err := v.Webhooks.CreateOnce(v.ctx, v.Actor, wanted, form)
	if v.refused(err) {
		return webhooksPage(v)
	} else if err != nil {
		return err
	}
	clear(v.r.Form) // The form starts empty again.
	return v.renderWebhooks(&made)
}

type webhookView struct {
	notify.Webhook
	Deliveries paging.Page[notify.Delivery]
}

// webhookPage shows one webhook. Its script asks for the deliveries alone, again and again.
func webhookPage(v *visit) (err error) {
	var view webhookView
	if view.Webhook, err = v.Webhooks.Get(v.ctx, v.Actor, v.webhookID()); err != nil {
		return err
	}
	view.Deliveries, err = v.Webhooks.Deliveries(v.ctx, v.Actor, view.ID, v.pageRequest("cursor", deliveriesShown))
	if err != nil {
		return err
	}
	if v.Field("part") == "deliveries" {
		return v.renderPart("webhook", "deliveries", view)
	}
	return v.render("webhook", view)
}

func testWebhook(v *visit) error {
	if _, err := v.Webhooks.SendTest(v.ctx, v.Actor, v.webhookID()); err != nil {
		return err
	}
	return v.redirect("/webhooks/" + v.webhookID().String())
}

func deleteWebhook(v *visit) error {
	// After a double click it is gone already, which is what was asked for.
	if err := v.Webhooks.Delete(v.ctx, v.Actor, v.webhookID()); err != nil && !refusal.NotFound.Is(err) {
		return err
	}
	return v.redirect("/webhooks")
}

// webhookID is zero, and so names no webhook, if the path has no UUID.
func (v *visit) webhookID() uuid.UUID {
	id, err := uuid.Parse(v.param("id"))
	if err != nil {
		return uuid.Nil
	}
	return id
}
