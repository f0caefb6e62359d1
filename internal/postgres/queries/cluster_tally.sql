-- name: ClusterTallyAdd :many
-- Counts these clusters' stored statuses in, or with a weight of -1 out.
INSERT INTO cluster_tally (sha256, selectable, conditions, versions, clusters)
SELECT sha256(convert_to(concat(selectable, conditions, versions), 'UTF8')), selectable, conditions, versions,
    count(*) * @weight::integer
FROM cluster_status WHERE cluster_id = ANY (@cluster_ids::uuid[])
GROUP BY conditions, versions, ROLLUP (selectable)
ON CONFLICT (sha256) DO UPDATE SET clusters = cluster_tally.clusters + excluded.clusters
RETURNING sha256;

-- name: ClusterTallyDeleteEmpty :exec
DELETE FROM cluster_tally WHERE sha256 = ANY (@groups::bytea[]) AND clusters = 0;
