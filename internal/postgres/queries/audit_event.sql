-- name: AuditEventInsert :exec
INSERT INTO audit_event (actor, actor_id, action, cluster_id, detail) VALUES (@actor, @actor_id, @action, @cluster_id, @detail);

-- name: AuditEventList :many
SELECT * FROM audit_event WHERE id < @before ORDER BY id DESC LIMIT @row_limit;

-- name: AuditEventListByCluster :many
SELECT * FROM audit_event WHERE cluster_id = @cluster_id::uuid AND id < @before ORDER BY id DESC LIMIT @row_limit;
