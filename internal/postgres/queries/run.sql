-- name: RunInsert :one
INSERT INTO run (cluster_id, kind, revision, started_by, request) VALUES (@cluster_id, @kind, @revision, @started_by, @request)
RETURNING id;

-- name: RunGet :one
SELECT * FROM run WHERE id = @id AND cluster_id = @cluster_id;

-- name: RunList :many
-- Silence is measured by the database's clock, which is the one that stamped the report.
SELECT sqlc.embed(run), extract(epoch FROM now() - reported_at)::float8 AS silent_seconds
FROM run WHERE cluster_id = @cluster_id AND id < @before ORDER BY id DESC LIMIT @row_limit;

-- name: RunUpdatePlan :exec
UPDATE run SET plan = @plan, reported_at = now() WHERE id = @id;

-- name: RunApprove :exec
UPDATE run SET approved = true, reported_at = now() WHERE id = @id;

-- name: RunTouch :exec
UPDATE run SET reported_at = now() WHERE id = @id;

-- name: RunUpdateProgress :exec
UPDATE run
SET steps = @steps, journal_entries = @journal_entries, status = @status, reported_at = now(),
    finished_at = CASE WHEN @status::text <> 'running' THEN now() END
WHERE id = @id;
