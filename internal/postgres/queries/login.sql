-- name: LoginInsert :exec
INSERT INTO login (id, token_sha256, key_id, name, role, selector, owner, claimed_owner, subject, expires_at)
VALUES (@id, @token_sha256, @key_id, @name, @role, @selector, @owner, @claimed_owner, @subject, @expires_at);

-- name: LoginGetByToken :one
SELECT * FROM login WHERE token_sha256 = @token_sha256 AND expires_at > now();

-- name: LoginGet :one
SELECT * FROM login WHERE id = @id AND expires_at > now();

-- name: LoginDelete :exec
DELETE FROM login WHERE id = @id;

-- name: LoginDeleteExpired :execrows
DELETE FROM login WHERE expires_at < now();
