-- name: ClusterListReached :many
-- The clusters that match a JSON path, or have one of some value sets, at its current revision or pinned.
SELECT id FROM cluster
WHERE (selectable @@ (SELECT (@path::text)::jsonpath) OR value_sets && @revision_ids::bigint[]
       OR pinned_sets ?| @names::text[])
  AND (sqlc.narg(within)::text IS NULL OR selectable @@ (SELECT (sqlc.narg(within)::text)::jsonpath));

-- name: ClusterListValueSets :many
-- The revisions of value sets that the clusters which match a JSON path have.
SELECT DISTINCT unnest(value_sets)::bigint AS id FROM cluster
WHERE selectable @@ (SELECT (@path::text)::jsonpath);

-- name: ClusterListTraits :many
-- What says whether a rollout is about a cluster.
SELECT id, name, selectable, value_sets, pinned_sets FROM cluster WHERE id = ANY (@ids::uuid[]) ORDER BY id;

-- name: ClusterLockByID :many
SELECT * FROM cluster WHERE id = ANY (@ids::uuid[]) ORDER BY id FOR NO KEY UPDATE;

-- name: ClusterUpdateValueSets :exec
UPDATE cluster
SET value_sets = coalesce(@value_sets::bigint[], '{}'), pinned_sets = coalesce(sqlc.narg(pinned_sets)::jsonb, '{}')
WHERE id = ANY (@ids::uuid[]);

-- name: ClusterUpdateWithheld :exec
UPDATE cluster SET withheld_releases = coalesce(@withheld_releases::text[], '{}') WHERE id = @id;

-- name: ClusterListPinned :many
-- The clusters that have an earlier revision of a set than its current one, or lack it.
SELECT cluster.id, cluster.name, count(*) OVER () AS total
FROM cluster LEFT JOIN value_set_revision pinned ON pinned.id = (pinned_sets ->> @name::text)::bigint
WHERE pinned_sets ? @name::text AND pinned.staged IS NOT TRUE
  AND (sqlc.narg(within)::text IS NULL OR selectable @@ (SELECT (sqlc.narg(within)::text)::jsonpath))
ORDER BY cluster.name, cluster.id LIMIT @row_limit;

-- name: ClusterCountByValueSet :many
SELECT revision.name, sum(counted.clusters)::bigint AS count
FROM (
    SELECT id, count(*) AS clusters FROM (
        SELECT unnest(value_sets) AS id FROM cluster
        WHERE sqlc.narg(within)::text IS NULL OR selectable @@ (SELECT (sqlc.narg(within)::text)::jsonpath)
    ) had GROUP BY id
) counted
JOIN value_set_revision revision ON revision.id = counted.id
WHERE revision.name = ANY (@names::text[]) GROUP BY revision.name;
