package audit_test

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

func TestEveryActionHasAPhrase(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("action.go")
	require.NoError(t, err)
	declared := regexp.MustCompile(`Action = "(.+)"`).FindAllSubmatch(source, -1)
	require.NotEmpty(t, declared)
	for _, found := range declared {
		action := audit.Action(found[1])
		require.Contains(t, audit.ActionsIn(action.Family()), action, "add it to phrases, or no filter can name it")
	}
}

func TestAnApprovedChangeKeepsBothPeople(t *testing.T) {
	t.Parallel()
	queries := pgtest.Open(t).Queries
	actor := auth.Actor{Name: "ci", Owner: "ada@example.com", Approval: &auth.Approval{ProposalID: 7, Approver: "bo"}}
	revision := audit.Ref{Kind: audit.SetRevision, Number: 2, Name: "base"}
	require.NoError(t, actor.RecordEvent(t.Context(), queries, audit.Event{Action: audit.ValueSetSave, Ref: revision}))
	require.NoError(t, actor.Record(t.Context(), queries, audit.ClusterUnbind, nil, ""))

	page, err := audit.List(t.Context(), queries, audit.Filter{}, paging.Request{})
	require.NoError(t, err)
	for i, ref := range []audit.Ref{{Kind: audit.Proposal, Number: 7}, revision} {
		event := page.Items[i]
		require.Equal(t, []any{"ci", "ada@example.com", "bo", int64(7), ref},
			[]any{event.Actor, event.Owner, event.Approver, *event.ProposalID, event.Ref})
	}
}

func TestOlderEventsGainNamesAndReferences(t *testing.T) {
	t.Parallel()
	database, upgrade := pgtest.Older(t, 9)
	_, err := database.ExecContext(t.Context(), `
		INSERT INTO cluster (id, name, provider, region, account_id, project_id, location, identity, provider_cluster_id)
		VALUES (md5('a')::uuid, 'prod', 'aws', '', '', '', '', '', '');
		INSERT INTO cluster_edit (cluster_id, record_revision, changes, author, created_at)
		VALUES (md5('a')::uuid, 1, '[]', '', '2020-01-02'), (md5('a')::uuid, 2, '[]', '', '2020-01-03');
		INSERT INTO audit_event (actor, action, cluster_id, detail, created_at)
		SELECT 'ci', action, md5(cluster)::uuid, detail, '2020-01-01'::timestamptz + day * interval '1 day' FROM (VALUES
			('cluster.change', 'a', 'identity', 0), ('cluster.change', 'a', 'identity', 1),
			('settings.restore', 'a', 'revision 12, from revision 3', 1), ('cluster.adopt', 'a', 'run 4: NA 1 in x', 1),
			('settings.save', 'b', 'revision 1: channel', 1), ('cluster.delete', 'b', 'old; keys revoked: 2', 1),
			('value-set.restore', NULL, 'base, revision 5, from revision 2: selector', 1),
			('rollout.skip', 'a', 'rollout 6, run 9: skipped prod', 1), ('run.finish', 'a', 'run 8: failed', 1),
			('release.publish', NULL, '1.0.0 (stable)', 1)
		) AS given (action, cluster, detail, day)`)
	require.NoError(t, err)

	upgrade()

	var facts string
	require.NoError(t, database.QueryRowContext(t.Context(), `
		SELECT string_agg(concat_ws('/', cluster_name, ref_kind, ref_name, ref_number), ' ' ORDER BY id)
		FROM audit_event`).Scan(&facts))
	require.Equal(t, []string{
		"prod///0", "prod/record//1", "prod/settings//12", "prod/run//4", "old/settings//1", "old///0",
		"/value-set/base/5", "prod/rollout//6", "prod/run//8", "///0",
	}, strings.Fields(facts))
}

// explaining keeps the steps that the last query took.
type explaining struct {
	db.DBTX
	plan string
}

func (e *explaining) Query(ctx context.Context, query string, args ...any) (pgx.Rows, error) {
	rows, _ := e.DBTX.Query(ctx, "EXPLAIN ANALYZE "+query, args...) // CollectRows returns the error.
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, err
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "never executed") })
	e.plan = strings.Join(lines, "\n")
	return e.DBTX.Query(ctx, query, args...)
}

func TestEachFilterHasAnIndex(t *testing.T) {
	t.Parallel()
	database, id := pgtest.Open(t), uuid.New()
	_, err := database.Pool.Exec(t.Context(), `
		INSERT INTO audit_event (actor, owner_lower, action, cluster_id, detail)
		SELECT 'ci ' || n % 200, 'ada', 'run.start', md5((n % 500)::text)::uuid, '' FROM generate_series(1, 10000) n;
		INSERT INTO audit_reach SELECT cluster_id, id FROM audit_event;
		ANALYZE audit_event, audit_reach`)
	require.NoError(t, err)

	for indexes, filter := range map[string]audit.Filter{
		"audit_event_by_actor audit_event_by_owner": {Person: "Bo"},
		"audit_event_by_cluster":                    {ClusterID: &id},
		"audit_event_by_cluster audit_reach_pkey":   {Reaching: []uuid.UUID{id}},
		"audit_event_by_action":                     {Action: "settings"},
		"audit_event_by_time":                       {Until: new(time.Unix(0, 0))},
	} {
		explained := &explaining{DBTX: database.Replanning(database.Pool)}
		_, err := audit.List(t.Context(), db.New(explained), filter, paging.Request{})
		require.NoError(t, err)
		for index := range strings.FieldsSeq(indexes) {
			require.Contains(t, explained.plan, index)
		}
		require.NotRegexp(t, "Seq Scan on audit_|Removed by Filter", explained.plan)
	}
}
