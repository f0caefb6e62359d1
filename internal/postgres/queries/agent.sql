-- name: AgentListForCheckIn :many
-- Each cluster, with the sum that says whether the catalog in memory is current, and the age of its nodes.
-- The subquery hides the array's length from the planner, which would otherwise plan each call anew.
SELECT sqlc.embed(cluster), now()::timestamptz AS read_at,
    (SELECT coalesce(sum(release.revision), 0) FROM release)::bigint AS catalog_revision,
    coalesce((SELECT reported_at FROM cluster_nodes WHERE cluster_id = cluster.id), 'epoch')::timestamptz AS nodes_at
FROM cluster WHERE cluster.id = ANY ((SELECT @ids::uuid[])::uuid[]);

-- name: AgentReport :exec
-- A null array keeps the last one. The commit does not wait for the disk, since the next report makes up for a lost
-- one. The key is read so that a report which was under way does not outlive its revocation.
INSERT INTO agent (cluster_id, key_id, build, interval_seconds, can_apply, problem, waiting, lacks, observed_at)
SELECT api_key.cluster_id, api_key.id, @build::text, @interval_seconds::float8, @can_apply::boolean, @problem::text,
    coalesce(sqlc.narg(waiting)::text[], '{}'), coalesce(sqlc.narg(lacks)::text[], '{}'),
    CASE WHEN @observed::boolean THEN now() END
FROM api_key, set_config('synchronous_commit', 'off', true)
WHERE api_key.id = @key_id AND revoked_at IS NULL
ON CONFLICT (cluster_id) DO UPDATE
SET key_id = excluded.key_id, build = excluded.build, interval_seconds = excluded.interval_seconds,
    can_apply = excluded.can_apply, problem = excluded.problem,
    waiting = coalesce(sqlc.narg(waiting)::text[], agent.waiting), lacks = coalesce(sqlc.narg(lacks)::text[], agent.lacks),
    reported_at = now(), observed_at = coalesce(excluded.observed_at, agent.observed_at), silent = false, forgotten = false;

-- name: AgentList :many
SELECT * FROM agent WHERE cluster_id = ANY ((SELECT @ids::uuid[])::uuid[]);

-- name: AgentClearWaiting :exec
UPDATE agent SET waiting = '{}' WHERE cluster_id = @cluster_id;

-- name: AgentForget :execrows
-- With a key, it forgets the agent only if that is the one which it last reported with.
UPDATE agent SET forgotten = true, silent = false, waiting = '{}'
WHERE cluster_id = @cluster_id AND NOT forgotten AND key_id = coalesce(sqlc.narg(key_id)::uuid, key_id);

-- name: AgentConfirmUptime :exec
-- A console with no agent's key writes nothing.
UPDATE agent_uptime
SET confirmed_at = now(),
    since = CASE WHEN @lapsed::boolean OR confirmed_at < now() - make_interval(secs => @gap_seconds) THEN now() ELSE since END
WHERE EXISTS (SELECT FROM api_key WHERE role = 'agent' AND revoked_at IS NULL);

-- name: AgentMarkSilent :many
-- One that has not reported since the last outage may still be backing off, so its reports count from the end of that.
UPDATE agent SET silent = true
WHERE cluster_id IN (
    SELECT late.cluster_id FROM agent late, agent_uptime
    WHERE NOT late.silent AND NOT late.forgotten
      AND confirmed_at > make_interval(secs => sqlc.arg(missed)::float8 * late.interval_seconds + sqlc.arg(slack_seconds)::float8) + CASE
        WHEN late.reported_at >= since THEN late.reported_at
        ELSE since + make_interval(secs => least(sqlc.arg(backoff_intervals)::float8 * late.interval_seconds, sqlc.arg(backoff_seconds)::float8))
      END
    LIMIT @row_limit FOR NO KEY UPDATE OF late SKIP LOCKED
)
RETURNING cluster_id, (SELECT name FROM cluster WHERE id = agent.cluster_id)::text AS name;
