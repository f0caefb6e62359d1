-- name: ClusterEditInsert :exec
INSERT INTO cluster_edit (cluster_id, record_revision, changes, author, approver)
VALUES (@cluster_id, @record_revision, @changes, @author, @approver);

-- name: ClusterEditList :many
SELECT * FROM cluster_edit WHERE cluster_id = @cluster_id AND record_revision < @before ORDER BY record_revision DESC LIMIT @row_limit;

-- name: ClusterEditListSince :many
SELECT * FROM cluster_edit WHERE cluster_id = @cluster_id AND record_revision > @after ORDER BY record_revision DESC;
