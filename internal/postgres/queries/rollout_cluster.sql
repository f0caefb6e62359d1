-- name: RolloutClusterHalted :many
-- The halted rollouts whose change a cluster has been given, and has yet to apply or has failed on.
SELECT rollout.id, rollout.name FROM rollout_cluster JOIN rollout ON rollout.id = rollout_id
WHERE cluster_id = @cluster_id AND state IN ('applying', 'failed') AND previous IS NOT NULL AND status = 'halted'
ORDER BY rollout.id;

-- name: RolloutClusterAssign :exec
-- Adds clusters, or moves them to another stage.
INSERT INTO rollout_cluster (rollout_id, cluster_id, name, stage)
SELECT @rollout_id, cluster.id, cluster.name, given.stage
FROM (SELECT unnest(@cluster_ids::uuid[]) AS id, unnest(@stages::integer[]) AS stage) given
JOIN cluster ON cluster.id = given.id
FOR KEY SHARE OF cluster
ON CONFLICT (rollout_id, cluster_id) DO UPDATE SET stage = excluded.stage;

-- name: RolloutClusterDelete :exec
DELETE FROM rollout_cluster WHERE rollout_id = @rollout_id AND cluster_id = ANY (@cluster_ids::uuid[]);

-- name: RolloutClusterUpdate :exec
UPDATE rollout_cluster
SET state = @state, note = @note, finding = @finding, failed_run = @failed_run, previous = @previous,
    after_run = @after_run, turn_at = @turn_at, ready_at = @ready_at, moved = @moved
WHERE rollout_id = @rollout_id AND cluster_id = @cluster_id;

-- name: RolloutClusterListByID :many
SELECT * FROM rollout_cluster WHERE rollout_id = @rollout_id AND cluster_id = ANY (@cluster_ids::uuid[]);

-- name: RolloutClusterList :many
SELECT * FROM rollout_cluster
WHERE rollout_id = @rollout_id AND (stage, name, cluster_id) > (@after_stage::integer, @after_name::text, @after_id::uuid)
  AND (sqlc.narg(stage)::integer IS NULL OR stage = sqlc.narg(stage))
  AND (sqlc.narg(states)::text[] IS NULL OR state = ANY (sqlc.narg(states)::text[]))
  AND (moved OR NOT @only_moved::boolean)
ORDER BY stage, name, cluster_id LIMIT @row_limit;

-- name: RolloutClusterListWaiting :many
-- Those that wait for a retry come first.
SELECT * FROM rollout_cluster WHERE rollout_id = @rollout_id AND state = 'waiting' AND stage = @stage
ORDER BY previous IS NULL, name, cluster_id LIMIT @row_limit;

-- name: RolloutClusterListWatched :many
-- Those whose state may change. One that is done is looked at only if its stored status has trouble, or is out of date.
SELECT * FROM rollout_cluster member
WHERE rollout_id = @rollout_id AND (state IN ('applying', 'soaking') OR state = 'done' AND (
    cluster_id IN (SELECT cluster_id FROM stale_cluster) OR EXISTS (
        SELECT FROM cluster_status status
        WHERE status.cluster_id = member.cluster_id AND conditions && '{failed,unhealthy,behind,pending,drifted}'
    )
))
ORDER BY stage, name, cluster_id;

-- name: RolloutClusterCount :many
SELECT rollout_id, stage, state, count(*) FROM rollout_cluster WHERE rollout_id = ANY (@rollout_ids::bigint[])
GROUP BY rollout_id, stage, state;

-- name: RolloutClusterListOfCluster :many
SELECT sqlc.embed(rollout), sqlc.embed(rollout_cluster) FROM rollout_cluster JOIN rollout ON rollout.id = rollout_id
WHERE cluster_id = @cluster_id AND finished_at IS NULL ORDER BY rollout.id;

-- name: RolloutClusterListClaimed :many
-- Of some clusters, those whose target release another rollout is changing.
SELECT cluster_id, rollout.id, rollout.name FROM rollout JOIN rollout_cluster ON rollout.id = rollout_id
WHERE finished_at IS NULL AND target_release IS NOT NULL AND state <> 'skipped' AND rollout.id <> @except_id
  AND cluster_id = ANY (@cluster_ids::uuid[]);

-- name: RolloutClusterListRuns :many
-- Each cluster's newest run, and the newest that is changing it. Either is 0 if there is none.
SELECT wanted::uuid AS cluster_id,
    coalesce((SELECT max(id) FROM run WHERE run.cluster_id = wanted), 0)::bigint AS newest,
    coalesce((
        SELECT max(id) FROM run WHERE run.cluster_id = wanted AND status = 'running' AND holding AND taken_over_by IS NULL
    ), 0)::bigint AS holding
FROM unnest(@cluster_ids::uuid[]) wanted;

-- name: RolloutClusterAnyOutside :one
-- Whether a rollout has a cluster that does not match a JSON path.
SELECT EXISTS (
    SELECT FROM rollout_cluster JOIN cluster ON cluster.id = rollout_cluster.cluster_id
    WHERE rollout_id = @rollout_id AND NOT selectable @@ (SELECT (@path::text)::jsonpath)
);

-- name: RolloutClusterApprove :exec
UPDATE rollout_cluster SET approved = true WHERE rollout_id = @rollout_id AND cluster_id = ANY (@cluster_ids::uuid[]);
