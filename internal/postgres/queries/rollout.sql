-- name: RolloutInsert :one
INSERT INTO rollout (name, target_release, value_set, staged_revision, forced, stages, created_by, approver)
VALUES (@name, @target_release, @value_set, @staged_revision, @forced, @stages, @created_by, @approver)
RETURNING *;

-- name: RolloutGet :one
SELECT * FROM rollout WHERE id = @id;

-- name: RolloutLock :one
SELECT * FROM rollout WHERE id = @id FOR NO KEY UPDATE;

-- name: RolloutGetOfSet :one
SELECT * FROM rollout WHERE value_set = @name::text AND finished_at IS NULL;

-- name: RolloutList :many
SELECT * FROM rollout WHERE id < @before AND (@status::text = '' OR status = @status) ORDER BY id DESC LIMIT @row_limit;

-- name: RolloutListUnfinished :many
SELECT * FROM rollout WHERE finished_at IS NULL ORDER BY id;

-- name: RolloutListActive :many
SELECT id, status,
    (SELECT count(*) FROM rollout_cluster WHERE rollout_id = rollout.id AND state IN ('applying', 'soaking')) AS in_flight
FROM rollout WHERE finished_at IS NULL ORDER BY id;

-- name: RolloutUpdate :one
UPDATE rollout
SET stage = @stage, begun = @begun, status = @status, cause = @cause, updated_at = now(),
    finished_at = CASE WHEN @status::text IN ('succeeded', 'aborted') THEN now() END
WHERE id = @id
RETURNING *;

-- name: RolloutLimitIdle :exec
-- Frees the transaction's locks if its replica freezes or loses its network.
SELECT set_config('idle_in_transaction_session_timeout', '30s', true);
