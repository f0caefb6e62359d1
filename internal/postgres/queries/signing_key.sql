-- name: SigningKeyInsertFirst :exec
INSERT INTO signing_key (id, secret) SELECT 1, @secret WHERE NOT EXISTS (SELECT FROM signing_key) ON CONFLICT DO NOTHING;

-- name: SigningKeyGetNewest :one
SELECT * FROM signing_key ORDER BY id DESC LIMIT 1;
