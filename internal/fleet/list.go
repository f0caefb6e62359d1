package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// withStatus joins the two tables that a filter is about.
const withStatus = "cluster JOIN cluster_status ON cluster_status.cluster_id = cluster.id"

// An idle agent writes only its own row, so the clusters that have one are sorted by the time of that, as in
// Overview.ObservedAt. The others are read apart, in the order of their index.
const (
	withoutAgent = `cluster JOIN (
		SELECT * FROM cluster_status
		WHERE NOT EXISTS (SELECT FROM agent WHERE agent.cluster_id = cluster_status.cluster_id)
	) cluster_status ON cluster_status.cluster_id = cluster.id`
	withAgent = `cluster JOIN (
		SELECT cluster_id, name, conditions,
			CASE WHEN seen_at > 'epoch' THEN greatest(seen_at, observed_at) ELSE seen_at END AS seen_at
		FROM cluster_status JOIN agent USING (cluster_id)
	) cluster_status ON cluster_status.cluster_id = cluster.id`
)

// listKey is a cluster's place by name.
type listKey struct {
	Name string
	ID   uuid.UUID
}

func keyOf(row db.Cluster) listKey { return listKey{row.Name, row.ID} }

// sortKey is a cluster's place in one sort, and so what a cursor holds. What the sort does not need is left out.
type sortKey struct {
	listKey
	Sort     Sort      `json:",omitzero" db:"-"`
	Health   int32     `json:",omitzero"`
	SeenAt   time.Time `json:",omitzero"`
	Provider string    `json:",omitzero"`
	Region   string    `json:",omitzero"`
}

// List returns a page of the clusters that the actor sees.
func (f *Fleet) List(
	ctx context.Context, actor auth.Actor, filter Filter, request paging.Request,
) (page paging.Page[Overview], err error) {
	if filter, err = f.prepare(ctx, actor, filter); err != nil {
		return page, err
	}
	place, err := paging.PlaceOf[sortKey](request)
	if err != nil || place.Key != nil && cmp.Or(place.Key.Sort, ByName) != filter.Sort {
		return page, paging.ErrBadCursor
	}
	if actor.ClusterID != nil {
		place = paging.Place[sortKey]{} // Their list has one page.
	}
	keys, err := f.keys(ctx, actor, filter, place, request.Rows())
	if err != nil {
		return page, fmt.Errorf("list clusters: %w", err)
	}
	found, err := paging.From(place, request, keys,
		func(key sortKey) sortKey { return key }, func(key sortKey) (uuid.UUID, error) { return key.ID, nil })
	if err != nil {
		return page, err
	}
	page.NextCursor, page.PreviousCursor = found.NextCursor, found.PreviousCursor
	if page.Items, err = f.overviews(ctx, actor, found.Items); err != nil || !request.Total {
		return page, err
	}
	counts, err := f.Counts(ctx, actor, filter)
	page.Total = &counts.Total
	return page, err
}

// keys finds the clusters from a place on. It reads no more of them than their keys, since it may have to sort many.
func (f *Fleet) keys(
	ctx context.Context, actor auth.Actor, filter Filter, place paging.Place[sortKey], limit int32,
) ([]sortKey, error) {
	sort, descends := filter.Sort.split()
	// A list that needs no stored status does not wait for a refresh.
	from, last := "cluster", []string{"cluster.name", "cluster.id"}
	if filter.Condition != "" || sort == ByAttention || sort == BySeen {
		if err := f.Refresh(ctx); err != nil {
			return nil, err
		}
		if from = withStatus; sort != ByProvider {
			last = []string{"cluster_status.name", "cluster_id"}
		}
	}
	required, rest := filter.Selector.CutLabel()
	if required != "" && sort == ByName {
		from += " JOIN cluster_label ON cluster_label.cluster_id = cluster.id AND cluster_label.label = @label"
		last, filter.Selector = []string{"cluster_label.name", "cluster_label.cluster_id"}, rest
	}
	first := map[Sort][]string{ByAttention: {"health"}, BySeen: {"seen_at"}, ByProvider: {"provider", "region"}}[sort]
	columns := slices.Concat(first, last)
	beyond, direction := ">", " ASC"
	if descends != place.Backward {
		beyond, direction = "<", " DESC"
	}

	where := filter.clauses(actor, "cluster")
	where.args["limit"], where.args["label"] = limit, required
	if key := place.Key; key != nil {
		maps.Copy(where.args, pgx.NamedArgs{
			"key_health": key.Health, "key_seen_at": key.SeenAt, "key_provider": key.Provider, "key_region": key.Region,
			"key_name": key.Name, "key_id": key.ID,
		})
		names := strings.Join(append(first, "name", "id"), ", @key_")
		where.add(fmt.Sprintf("(%s) %s (@key_%s)", strings.Join(columns, ", "), beyond, names))
	}
	page := func(from string) string {
		return fmt.Sprintf("SELECT %s AS id FROM %s WHERE %s ORDER BY %s LIMIT @limit",
			strings.Join(columns, ", "), from, where, strings.Join(columns, direction+", ")+direction)
	}
	query := page(from)
	if sort == BySeen {
		query = fmt.Sprintf("(%s) UNION ALL (%s) ORDER BY seen_at%[3]s, name%[3]s, id%[3]s LIMIT @limit",
			page(withoutAgent), page(withAgent), direction)
	}
	rows, _ := f.db.Replanning(f.db.Pool).Query(ctx, query, where.args) // CollectRows returns the error.
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (sortKey, error) {
		key, err := pgx.RowToStructByNameLax[sortKey](row)
		if key.SeenAt = key.SeenAt.UTC(); filter.Sort != ByName {
			key.Sort = filter.Sort
		}
		return key, err
	})
}

// overviews keeps the order of the IDs, and leaves out a cluster that has just been deleted or left the actor's sight.
func (f *Fleet) overviews(ctx context.Context, actor auth.Actor, ids []uuid.UUID) ([]Overview, error) {
	published, err := f.releases.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	queries := db.New(f.db.Replanning(f.db.Pool))
	agents, err := cluster.ReadAgents(ctx, queries, ids...)
	if err != nil {
		return nil, err
	}
	rows, err := queries.ClusterListInOrder(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read clusters: %w", err)
	}
	overviews := make([]Overview, 0, len(rows))
	for _, row := range rows {
		stored, err := f.settings.FromRow(ctx, f.db.Queries, row)
		if err != nil {
			return nil, err
		}
		if stored.SeenBy(actor) {
			overviews = append(overviews, overviewOf(actor, stored, stored.Resolve(published), agents[row.ID]))
		}
	}
	return overviews, nil
}
