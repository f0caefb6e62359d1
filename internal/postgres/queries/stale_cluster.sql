-- name: StaleClusterInsertAll :exec
INSERT INTO stale_cluster (cluster_id) SELECT id FROM cluster EXCEPT SELECT cluster_id FROM stale_cluster;

-- name: StaleClusterTake :many
DELETE FROM stale_cluster WHERE id = ANY (ARRAY(SELECT id FROM stale_cluster ORDER BY id LIMIT @row_limit))
RETURNING cluster_id;
