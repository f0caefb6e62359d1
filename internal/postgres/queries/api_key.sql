-- name: APIKeyInsert :one
INSERT INTO api_key (id, name, role, cluster_id, selector, owner, secret_sha256, from_environment, created_by,
    expires_at, request_sha256)
VALUES (@id, @name, @role, @cluster_id, @selector, @owner, @secret_sha256, @from_environment, @created_by,
    @expires_at, @request_sha256)
RETURNING *;

-- name: APIKeyListBySecrets :many
-- The subquery hides the array's length from the planner, which would otherwise plan each call anew.
SELECT * FROM api_key WHERE secret_sha256 = ANY ((SELECT @secrets_sha256::bytea[])::bytea[]) AND revoked_at IS NULL;

-- name: APIKeyGet :one
SELECT * FROM api_key WHERE id = @id AND revoked_at IS NULL;

-- name: APIKeyGetBySecret :one
-- Finds a revoked key too. Earlier versions stored a revoked CONSOLE_ADMIN_KEY again, so a secret may have several rows.
SELECT * FROM api_key WHERE secret_sha256 = @secret_sha256 ORDER BY revoked_at DESC NULLS FIRST LIMIT 1;

-- name: APIKeyGetByRequest :one
SELECT * FROM api_key WHERE request_sha256 = @request_sha256;

-- name: APIKeyList :many
-- IDs are version 7 UUIDs, so they sort by time.
SELECT * FROM api_key WHERE revoked_at IS NULL AND id < @before ORDER BY id DESC LIMIT @row_limit;

-- name: APIKeyAny :one
SELECT EXISTS (SELECT FROM api_key);

-- name: APIKeyUpdateLastUses :many
-- It passes over a key that is locked, so that it cannot deadlock with another replica.
UPDATE api_key SET last_used_at = greatest(last_used_at, (@used_at::timestamptz[])[array_position(@ids::uuid[], id)])
WHERE id IN (SELECT free.id FROM api_key free WHERE free.id = ANY (@ids::uuid[]) FOR NO KEY UPDATE SKIP LOCKED)
RETURNING id;

-- name: APIKeyRevoke :one
UPDATE api_key SET revoked_at = now() WHERE id = @id AND revoked_at IS NULL RETURNING *;

-- name: APIKeyRevokeByCluster :execrows
UPDATE api_key SET revoked_at = now() WHERE cluster_id = @cluster_id::uuid AND revoked_at IS NULL;

-- name: APIKeyRevokeOutdatedFromEnvironment :many
UPDATE api_key SET revoked_at = now()
WHERE from_environment AND revoked_at IS NULL AND secret_sha256 <> @secret_sha256
RETURNING *;

-- name: APIKeyLockTable :exec
-- Makes replicas that start together take turns.
LOCK TABLE api_key IN SHARE ROW EXCLUSIVE MODE;
