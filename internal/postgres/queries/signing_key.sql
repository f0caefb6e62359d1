-- name: SigningKeyInsertFirst :exec
INSERT INTO signing_key (id, secret) SELECT 1, @secret WHERE NOT EXISTS (SELECT FROM signing_key) ON CONFLICT DO NOTHING;

-- name: SigningKeyNextID :one
SELECT (coalesce(max(id), 0) + 1)::integer FROM signing_key;

-- name: SigningKeyInsert :exec
INSERT INTO signing_key (id, secret) VALUES (@id, @secret);

-- name: SigningKeyGetNewest :one
SELECT * FROM signing_key ORDER BY id DESC LIMIT 1;

-- name: SigningKeyGet :one
SELECT secret FROM signing_key WHERE id = @id;

-- name: SigningKeyDeleteReplaced :execrows
DELETE FROM signing_key WHERE id < (SELECT max(newer.id) FROM signing_key newer WHERE newer.created_at < @before);

-- name: SigningKeyDeleteOthers :exec
DELETE FROM signing_key WHERE id <> @id;
