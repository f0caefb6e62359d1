-- name: WebhookDeliveryInsert :one
INSERT INTO webhook_delivery (id, webhook_id, type, event) VALUES (@id, @webhook_id, @type, @event) RETURNING *;

-- name: WebhookDeliveryGetPending :one
SELECT sqlc.embed(webhook_delivery), webhook.url, webhook.secret
FROM webhook_delivery JOIN webhook ON webhook.id = webhook_delivery.webhook_id
WHERE webhook_delivery.id = @id AND status = 'pending';

-- name: WebhookDeliveryAddAttempt :exec
UPDATE webhook_delivery SET attempts = attempts || @attempt::jsonb, status = @status, next_attempt_at = @next_attempt_at
WHERE id = @id AND status = 'pending';

-- name: WebhookDeliveryList :many
SELECT * FROM webhook_delivery WHERE webhook_id = @webhook_id AND id < @before ORDER BY id DESC LIMIT @row_limit;

-- name: WebhookDeliveryListLatest :many
SELECT * FROM webhook_delivery WHERE id IN (
    SELECT (SELECT own.id FROM webhook_delivery own WHERE webhook_id = webhook.id ORDER BY own.id DESC LIMIT 1)
    FROM webhook
);

-- name: WebhookDeliveryDeleteOld :exec
DELETE FROM webhook_delivery WHERE created_at < @before AND status <> 'pending';
