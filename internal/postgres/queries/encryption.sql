-- name: EncryptionGet :one
SELECT * FROM encryption;

-- name: EncryptionHoldKey :one
SELECT hold_encryption_key()::text;

-- name: EncryptionLimitWaits :exec
-- Writers queue behind whoever waits for a lock, and behind a replica that froze while it held one.
SELECT set_config('lock_timeout', '500ms', true), set_config('idle_in_transaction_session_timeout', '30s', true);

-- name: EncryptionLock :exec
-- Waits for every transaction that has called hold_encryption_key.
SELECT pg_advisory_xact_lock(7366020);

-- name: EncryptionChangeKey :exec
UPDATE encryption
SET key_id = @key_id, earlier_key_ids = array_remove(array_append(earlier_key_ids, key_id), @key_id),
    revision = revision + 1
WHERE key_id <> @key_id;

-- name: EncryptionExpectClear :exec
UPDATE encryption SET earlier_key_ids = array_append(earlier_key_ids, 'off'), revision = revision + 1
WHERE key_id <> 'off' AND 'off' <> ALL (earlier_key_ids);

-- name: EncryptionFinish :exec
UPDATE encryption SET earlier_key_ids = '{}' WHERE revision = @revision;
