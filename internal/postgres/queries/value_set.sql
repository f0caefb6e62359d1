-- name: ValueSetLock :exec
-- Held by a change of sets or of several clusters. The number is arbitrary.
SELECT pg_advisory_xact_lock(7366001);

-- name: ValueSetHold :exec
-- Keeps the sets as they are until the transaction ends. It is taken before any cluster's row.
SELECT pg_advisory_xact_lock_shared(7366001);

-- name: ValueSetList :many
SELECT revision_id FROM value_set;

-- name: ValueSetPut :exec
INSERT INTO value_set (name, revision_id) VALUES (@name, @revision_id)
ON CONFLICT (name) DO UPDATE SET revision_id = excluded.revision_id;

-- name: ValueSetDelete :exec
DELETE FROM value_set WHERE name = @name;
