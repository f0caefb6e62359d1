-- name: ClusterNameList :many
-- The clusters with one of the IDs, or with the name. Shared means that another cluster has the same name.
SELECT id, name, provider, region, account_id,
    EXISTS (SELECT FROM cluster other WHERE other.name = cluster.name AND other.id <> cluster.id) AS shared
FROM cluster WHERE cluster.id = ANY (@ids::uuid[]) OR cluster.name = @name ORDER BY cluster.id;

-- name: ClusterNameListDeleted :many
-- The same for clusters that are gone. The event of a deletion has the name before its count of keys.
SELECT DISTINCT deleted.id::uuid AS id, deleted.name::text AS name
FROM (
    SELECT cluster_id AS id, regexp_replace(detail, '; keys revoked: \d+$', '') AS name
    FROM audit_event WHERE action = 'cluster.delete'
) deleted
WHERE (deleted.id = ANY (@ids::uuid[]) OR deleted.name = @name::text)
  AND NOT EXISTS (SELECT FROM cluster WHERE cluster.id = deleted.id)
ORDER BY 1;
