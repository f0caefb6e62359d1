-- name: WebhookLockAll :exec
-- Those who add a webhook take turns, so that the count holds. Events do not wait for this lock.
LOCK TABLE webhook IN SHARE ROW EXCLUSIVE MODE;

-- name: WebhookCount :one
SELECT count(*) FROM webhook;

-- name: WebhookInsert :one
INSERT INTO webhook (id, url, events, secret, request_sha256, created_by)
VALUES (@id, @url, @events, @secret, @request_sha256, @created_by) RETURNING *;

-- name: WebhookGet :one
SELECT * FROM webhook WHERE id = @id;

-- name: WebhookGetByRequest :one
SELECT * FROM webhook WHERE request_sha256 = @request_sha256;

-- name: WebhookHold :one
SELECT * FROM webhook WHERE id = @id FOR KEY SHARE;

-- name: WebhookList :many
SELECT * FROM webhook WHERE id < @before ORDER BY id DESC LIMIT @row_limit;

-- name: WebhookDelete :one
DELETE FROM webhook WHERE id = @id RETURNING *;

-- name: WebhookHoldWanting :many
-- The lock keeps a webhook that is being deleted from failing the transaction of an event.
SELECT webhook.id, EXISTS (
    SELECT FROM webhook_delivery WHERE webhook_id = webhook.id AND status = 'pending' OFFSET @backlog::integer
) AS backlogged
FROM webhook WHERE events = '{}' OR @type::text = ANY (events) FOR KEY SHARE OF webhook;
