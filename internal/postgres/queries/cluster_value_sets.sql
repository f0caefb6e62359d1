-- name: ClusterListReached :many
-- The clusters that match a JSON path, or have one of some revisions of value sets.
SELECT id FROM cluster
WHERE selectable @@ (SELECT (@path::text)::jsonpath) OR value_sets && @revision_ids::bigint[];

-- name: ClusterLockByID :many
SELECT * FROM cluster WHERE id = ANY (@ids::uuid[]) ORDER BY id FOR NO KEY UPDATE;

-- name: ClusterUpdateValueSets :exec
UPDATE cluster SET value_sets = coalesce(@value_sets::bigint[], '{}') WHERE id = ANY (@ids::uuid[]);

-- name: ClusterCountByValueSet :many
SELECT revision_id::bigint, count(*) FROM cluster, unnest(value_sets) revision_id
WHERE revision_id = ANY (@revision_ids::bigint[]) GROUP BY revision_id;
