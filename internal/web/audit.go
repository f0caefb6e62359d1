package web

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit/reader"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/httpapi"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

func (s *Site) mountAudit(router chi.Router) {
	router.Get("/audit", s.page(auth.Administer, auditPage))
	router.Get("/audit/export", s.page(auth.Administer, exportAudit))
	router.Get("/audit/{event}", s.page(auth.Administer, auditEventPage))
}

type auditView struct {
	paging.Page[eventView]
	// Matches are the clusters that the filter names. With several, the page asks which, and has no events.
	Matches []cluster.Named
	// Filters holds the fields that are filled in.
	Filters url.Values
}

// Actions returns the actions by family.
func (auditView) Actions() map[string][]audit.Action {
	families := map[string][]audit.Action{}
	for _, family := range audit.Families() {
		families[family] = audit.ActionsIn(family)
	}
	return families
}

// ExportPath is where the events of all pages can be had.
func (a auditView) ExportPath() string {
	return (&url.URL{Path: "/audit/export", RawQuery: a.Filters.Encode()}).String()
}

func auditPage(v *visit) error {
	view := auditView{Filters: url.Values{}}
	for _, name := range []string{"person", clusterField, "action", "from", "to"} {
		if given := v.Field(name); given != "" {
			view.Filters.Set(name, given)
		}
	}
	if err := view.read(v); err != nil && !v.refused(err) {
		return err
	}
	return v.render("audit", view)
}

func (a *auditView) read(v *visit) error {
	query, err := v.auditQuery()
	if err != nil {
		return err
	}
	if query.Cluster != "" {
		if a.Matches, err = v.Clusters.Find(v.ctx, v.Actor, query.Cluster); err != nil || len(a.Matches) > 1 {
			return err
		}
	}
	events, err := v.Audit.List(v.ctx, v.Actor, query, v.pageRequest("cursor", 50))
	if err != nil {
		return err
	}
	a.NextCursor = events.NextCursor
	a.Items, err = v.eventViews(events.Items...)
	return err
}

func (v *visit) auditQuery() (reader.Query, error) {
	since, errFrom := v.dayIn("from", "From")
	until, errTo := v.dayIn("to", "To")
	if until != nil {
		until = new(until.AddDate(0, 0, 1)) // The last day counts.
	}
	filter := audit.Filter{Person: v.Field("person"), Action: v.Field("action"), Since: since, Until: until}
	return reader.Query{Filter: filter, Cluster: v.Field(clusterField)}, cmp.Or(errFrom, errTo)
}

// dayIn returns the start, in UTC, of the day in a field, or nil if that is empty.
func (v *visit) dayIn(field, title string) (*time.Time, error) {
	if v.Field(field) == "" {
		return nil, nil
	}
	day, err := time.Parse(time.DateOnly, v.Field(field))
	if err != nil {
		return nil, refusal.Invalid.Errorf("%s takes a date such as 2030-01-31.", title)
	}
	return &day, nil
}

func exportAudit(v *visit) error {
	query, err := v.auditQuery()
	if err != nil {
		return err
	}
	return httpapi.ExportAudit(v.ctx, v.w, v.Audit, v.Actor, query)
}

type auditEventView struct {
	eventView
	Diff []diffLine
}

func auditEventPage(v *visit) error {
	entry, err := v.Audit.Get(v.ctx, v.Actor, v.param("event"))
	if err != nil {
		return err
	}
	events, err := v.eventViews(entry.Event)
	if err != nil {
		return err
	}
	view := auditEventView{eventView: events[0]}
	for _, change := range entry.Changes {
		view.Diff = append(view.Diff, linesOf(change)...)
	}
	return v.render("audit-event", view)
}

type eventView struct {
	audit.Event
	// Cluster is nil if the event is about none, or about many.
	Cluster *cluster.Named
}

func (v *visit) eventViews(events ...audit.Event) ([]eventView, error) {
	names, err := namesIn(v, events, func(event audit.Event) *uuid.UUID { return event.ClusterID })
	views := make([]eventView, len(events))
	for i, event := range events {
		views[i].Event = event
		if event.ClusterID != nil {
			named := names.Of(*event.ClusterID)
			named.Name, named.Deleted = cmp.Or(event.ClusterName, named.Name), event.ClusterDeleted
			views[i].Cluster = &named
		}
	}
	return views, err
}

// Link is the path of the page that shows the change, or "".
func (e eventView) Link() string { return reader.Link(e.Event) }

// Sentence is the summary, with labels for the fields that changed.
func (e eventView) Sentence() string {
	if e.Ref.HasDiff() || e.Action == audit.ClusterChange {
		fields := strings.TrimPrefix(e.Detail, e.Ref.Name) // A value set may be named as a field is.
		labelled := listedField.ReplaceAllStringFunc(fields, func(name string) string { return label(name) })
		e.Detail = e.Ref.Name + labelled
	}
	return e.Summary()
}
