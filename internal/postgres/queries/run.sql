-- name: RunInsert :one
INSERT INTO run (cluster_id, kind, revision, started_by, request) VALUES (@cluster_id, @kind, @revision, @started_by, @request)
RETURNING id;

-- name: RunGet :one
SELECT * FROM run WHERE id = @id AND cluster_id = @cluster_id;

-- name: RunList :many
-- Silence is measured by the database's clock, which is the one that stamped the report.
SELECT sqlc.embed(run), extract(epoch FROM now() - reported_at)::float8 AS silent_seconds
FROM run WHERE cluster_id = @cluster_id AND id < @before ORDER BY id DESC LIMIT @row_limit;

-- name: RunListConflicting :many
-- The other runs that may be changing one of these components. One that has held it since this run began is alive.
SELECT other.id, other.started_by, (other.held_at >= own.started_at)::boolean AS alive,
       extract(epoch FROM now() - own.started_at)::float8 AS watched_seconds
FROM run own JOIN run other ON other.cluster_id = own.cluster_id AND other.id <> own.id
WHERE own.id = @id AND other.components && @components::text[]
  AND (other.held_at >= own.started_at OR other.holding AND NOT other.presumed_dead)
ORDER BY other.id DESC;

-- name: RunListChangedMeanwhile :many
-- The components that other runs have held since this one began.
SELECT DISTINCT unnest(other.components)::text FROM run own JOIN run other ON other.cluster_id = own.cluster_id AND other.id <> own.id
WHERE own.id = @id AND other.held_at >= own.started_at AND other.taken_over_by IS NULL;

-- name: RunAnyOtherAtWork :one
SELECT EXISTS (
    SELECT FROM run WHERE cluster_id = @cluster_id AND id <> @id AND status = 'running' AND NOT turned_away
      AND reported_at > now() - make_interval(secs => @silent_seconds)
);

-- name: RunTurnAway :exec
UPDATE run SET turned_away = true WHERE id = @id;

-- name: RunPresumeDead :exec
UPDATE run SET presumed_dead = true WHERE id = @id;

-- name: RunUpdatePlan :exec
UPDATE run SET plan = @plan, reported_at = now() WHERE id = @id;

-- name: RunApprove :exec
-- It also takes over from the silent runs that still hold one of the components.
WITH silent AS (
    UPDATE run other SET taken_over_by = @id
    WHERE other.cluster_id = @cluster_id AND other.id <> @id AND other.holding AND other.taken_over_by IS NULL
      AND other.components && @components::text[]
)
UPDATE run SET components = @components, holding = true, held_at = now(), reported_at = now() WHERE run.id = @id;

-- name: RunUpdateProgress :exec
UPDATE run
SET steps = @steps, journal_entries = @journal_entries, status = @status, reported_at = now(), presumed_dead = false,
    held_at = CASE WHEN holding THEN now() ELSE held_at END,
    holding = holding AND @still_working::boolean,
    finished_at = CASE WHEN @status::text <> 'running' THEN now() END
WHERE id = @id;

-- name: RunListLatest :many
SELECT sqlc.embed(run), extract(epoch FROM now() - reported_at)::float8 AS silent_seconds
FROM run WHERE id IN (SELECT (SELECT max(id) FROM run latest WHERE latest.cluster_id = wanted) FROM unnest(@cluster_ids::uuid[]) wanted);

-- name: RunListNewlyStalled :many
SELECT id, cluster_id, kind, reported_at FROM run
WHERE status = 'running' AND NOT stall_announced
  AND (presumed_dead OR @silence_counts::boolean AND reported_at < now() - make_interval(secs => @stalled_seconds))
ORDER BY id LIMIT 100;

-- name: RunMarkStallAnnounced :execrows
UPDATE run SET stall_announced = true WHERE id = @id AND reported_at = @reported_at AND NOT stall_announced;

-- name: RunDeleteOld :execrows
-- Each cluster keeps its newest run, however old.
DELETE FROM run
WHERE run.reported_at < @before AND run.id < (SELECT max(newer.id) FROM run newer WHERE newer.cluster_id = run.cluster_id);

-- name: RunListAll :many
-- Planned for its arguments, it keeps only the clauses that they ask for.
SELECT sqlc.embed(run), cluster.name AS cluster_name, extract(epoch FROM now() - reported_at)::float8 AS silent_seconds
FROM run JOIN cluster ON cluster.id = run.cluster_id
WHERE (sqlc.narg(beyond)::bigint IS NULL
    OR CASE WHEN @backward::boolean THEN run.id > sqlc.narg(beyond) ELSE run.id < sqlc.narg(beyond) END)
  AND (@status::text = '' OR status = @status)
  AND (sqlc.narg(stalled)::boolean IS NULL
    OR sqlc.narg(stalled) = (presumed_dead OR reported_at < now() - make_interval(secs => @stalled_seconds)))
  AND (sqlc.narg(selector)::text IS NULL OR selectable @@ sqlc.narg(selector)::text::jsonpath)
  AND (sqlc.narg(only_cluster)::uuid IS NULL OR cluster.id = sqlc.narg(only_cluster))
ORDER BY CASE WHEN @backward THEN run.id END, run.id DESC LIMIT @row_limit;

-- name: RunActivity :one
WITH known AS (
    SELECT id, components, holding, held_at, turned_away, taken_over_by,
        status = 'running' AND reported_at > now() - make_interval(secs => @silent_seconds) AS alive
    FROM run WHERE cluster_id = @cluster_id
)
SELECT coalesce(max(id), 0)::bigint AS last, coalesce(bool_or(alive AND NOT turned_away), false)::boolean AS at_work,
    ARRAY(
        SELECT DISTINCT unnest(components) FROM known
        WHERE taken_over_by IS NULL AND (held_at >= @since::timestamptz OR holding AND alive)
    )::text[] AS changing
FROM known;
