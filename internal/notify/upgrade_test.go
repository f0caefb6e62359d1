package notify_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

func TestWhatBeganBeforeAnUpgradeIsNoNews(t *testing.T) {
	t.Parallel()
	database, upgrade := pgtest.Older(t, 8)
	_, err := database.ExecContext(t.Context(), `
		INSERT INTO cluster
			(id, name, provider, region, account_id, project_id, location, identity, provider_cluster_id, states)
		SELECT gen_random_uuid(), name, 'aws', '', '', '', '', '', '', states::jsonb FROM (VALUES
			('a', '{"na": {"seen": {"status": "deployed"}}, "wa": {}}'),
			('b', '{"na": {"seen": {"status": "failed"}}}'),
			('c', '{"wa": {"seen": {"status": "deployed", "unready": ["x"], "drift": [{}]}}}')) AS given (name, states);
		INSERT INTO run (cluster_id, kind, revision, started_by, request, reported_at)
		SELECT id, 'upgrade', 0, '', '{}', CASE name WHEN 'a' THEN now() ELSE '2020-01-01' END FROM cluster`)
	require.NoError(t, err)

	upgrade()

	var announced string
	require.NoError(t, database.QueryRowContext(t.Context(), `
		SELECT string_agg(concat(announced, stall_announced), ' ' ORDER BY name)
		FROM cluster JOIN run ON cluster_id = cluster.id`).Scan(&announced))
	require.Equal(t, "{}f {cluster.unhealthy}t {cluster.drifted,cluster.unhealthy}t", announced)
}
