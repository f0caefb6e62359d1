-- name: ClusterNodesPut :exec
INSERT INTO cluster_nodes (cluster_id, nodes) VALUES (@cluster_id, @nodes)
ON CONFLICT (cluster_id) DO UPDATE SET nodes = excluded.nodes, reported_at = now();

-- name: ClusterNodesGet :one
SELECT * FROM cluster_nodes WHERE cluster_id = @cluster_id;

-- name: ClusterNodesDelete :exec
DELETE FROM cluster_nodes WHERE cluster_id = @cluster_id;
