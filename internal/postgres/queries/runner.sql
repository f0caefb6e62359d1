-- name: RunnerInsert :execrows
-- A second replica waits here until the first has committed all the chunks.
INSERT INTO runner (sha256) VALUES (@sha256) ON CONFLICT DO NOTHING;

-- name: RunnerRenew :execrows
UPDATE runner SET offered_at = now() WHERE sha256 = @sha256;

-- name: RunnerDeleteOld :exec
DELETE FROM runner WHERE offered_at < now() - make_interval(secs => @seconds::float8);
