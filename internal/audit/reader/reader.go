// Package reader shows the audit log to admins: filtered, exported, and with the diff of each change.
package reader

import (
	"context"
	"fmt"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// Service reads the log, and the revisions that its events refer to.
type Service struct {
	DB       *postgres.DB
	Clusters *cluster.Store
	Settings *settings.Store
	Sets     *valueset.Store
}

// Query is a filter as a person gives it.
type Query struct {
	audit.Filter
	// Cluster is a name or an ID. A name means every cluster that has it, or had it.
	Cluster string
}

// List returns the events that match, newest first.
func (s *Service) List(ctx context.Context, actor auth.Actor, query Query, request paging.Request,
) (paging.Page[audit.Event], error) {
	filter, err := s.filter(ctx, actor, query)
	if err != nil {
		return paging.Page[audit.Event]{}, err
	}
	return audit.List(ctx, s.queries(), filter, request)
}

// Export passes every event that matches to write, newest first. It holds one page at a time, and no connection while
// write runs, so a slow reader costs the database nothing.
func (s *Service) Export(ctx context.Context, actor auth.Actor, query Query, write func([]audit.Event) error) error {
	filter, err := s.filter(ctx, actor, query)
	if err != nil {
		return err
	}
	for request := (paging.Request{Limit: paging.MaxSize}); ; {
		page, err := audit.List(ctx, s.queries(), filter, request)
		if err != nil {
			return err
		}
		if err := write(page.Items); err != nil || page.NextCursor == "" {
			return err
		}
		request.Cursor = page.NextCursor
	}
}

func (s *Service) queries() *db.Queries { return db.New(s.DB.Replanning(s.DB.Pool)) }

func (s *Service) filter(ctx context.Context, actor auth.Actor, query Query) (audit.Filter, error) {
	if err := actor.Require(auth.Administer); err != nil {
		return audit.Filter{}, err
	}
	given := strings.TrimSpace(query.Cluster)
	if given == "" {
		return query.Filter, nil
	}
	found, err := s.Clusters.Find(ctx, actor, given)
	if err != nil {
		return audit.Filter{}, err
	} else if len(found) == 0 {
		return audit.Filter{}, refusal.Invalid.Errorf("No cluster has the name or ID %.100q, or ever had it.", given)
	}
	for _, named := range found {
		query.Reaching = append(query.Reaching, named.ID)
	}
	return query.Filter, nil
}

// Link returns the path of the page that shows an event's change, or "" if there is none.
// A revision is shown by the event's own page: its number would lead elsewhere once its cluster is added again.
func Link(event audit.Event) string {
	if event.RefGone {
		return ""
	} else if event.Ref.HasDiff() {
		return fmt.Sprintf("/audit/%d", event.ID)
	}
	switch event.Ref.Kind {
	case audit.Proposal:
		return fmt.Sprintf("/proposals/%d", event.Ref.Number)
	case audit.Rollout:
		return fmt.Sprintf("/rollouts/%d", event.Ref.Number)
	case audit.Run:
		return fmt.Sprintf("/clusters/%s/runs/%d", event.ClusterID, event.Ref.Number)
	}
	return ""
}
