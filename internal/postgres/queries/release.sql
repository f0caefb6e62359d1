-- name: ReleaseInsert :execrows
-- Inserts nothing when another request published the version first.
INSERT INTO release (semver, version, channel, sample, charts, published_by)
VALUES (@semver, @version, @channel, @sample, @charts, @published_by)
ON CONFLICT DO NOTHING;

-- name: ReleaseUpdateChannel :execrows
UPDATE release SET channel = @channel, first_channel = coalesce(first_channel, channel), revision = revision + 1
WHERE semver = @semver AND channel <> @channel;

-- name: ReleaseUpdateWithdrawn :execrows
UPDATE release SET withdrawn = @withdrawn, revision = revision + 1
WHERE semver = @semver AND withdrawn <> @withdrawn;

-- name: ReleaseRevisionSum :one
SELECT coalesce(sum(revision), 0)::bigint FROM release;

-- name: ReleaseList :many
SELECT * FROM release;
