-- name: ClusterRevisionInsert :exec
INSERT INTO cluster_revision (cluster_id, revision, settings, changed, restored_from, author, approver)
VALUES (@cluster_id, @revision, @settings, @changed, @restored_from, @author, @approver);

-- name: ClusterRevisionGet :one
SELECT * FROM cluster_revision WHERE cluster_id = @cluster_id AND revision = @revision;

-- name: ClusterRevisionList :many
SELECT * FROM cluster_revision WHERE cluster_id = @cluster_id AND revision < @before ORDER BY revision DESC LIMIT @row_limit;
