-- name: ClusterStatusBacklog :one
-- What stands between the stored statuses and the truth. The IDs are 0 when no cluster is stale.
SELECT catalog_revision, rules,
    (SELECT coalesce(sum(revision), 0) FROM release)::bigint AS current_catalog_revision,
    (SELECT coalesce(min(id), 0) FROM stale_cluster)::bigint AS oldest_mark,
    (SELECT coalesce(max(id), 0) FROM stale_cluster)::bigint AS newest_mark
FROM cluster_status_basis;

-- name: ClusterStatusLock :one
-- The timeout frees the lock from a replica that froze or lost its network while it held it.
SELECT catalog_revision, rules, set_config('idle_in_transaction_session_timeout', '10s', true)
FROM cluster_status_basis FOR UPDATE;

-- name: ClusterStatusUpdateBasis :exec
UPDATE cluster_status_basis SET catalog_revision = @catalog_revision, rules = @rules;

-- name: ClusterStatusStore :exec
-- Of these clusters, one that is not among the statuses has been deleted.
WITH gone AS (
    DELETE FROM cluster_status
    WHERE cluster_status.cluster_id = ANY (@cluster_ids::uuid[])
      AND cluster_status.cluster_id NOT IN (SELECT (jsonb_array_elements(@statuses::jsonb) ->> 'cluster_id')::uuid)
)
INSERT INTO cluster_status
SELECT cluster_id, name, selectable, conditions, health, seen_at, versions
FROM jsonb_populate_recordset(NULL::cluster_status, @statuses::jsonb)
ON CONFLICT (cluster_id) DO UPDATE
SET name = excluded.name, selectable = excluded.selectable, conditions = excluded.conditions, health = excluded.health,
    seen_at = excluded.seen_at, versions = excluded.versions
WHERE cluster_status IS DISTINCT FROM excluded;
