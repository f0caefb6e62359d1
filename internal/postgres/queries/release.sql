-- name: ReleaseInsert :execrows
-- Inserts nothing when another request published the version first.
INSERT INTO release (semver, version, channel, sample, charts, published_by)
VALUES (@semver, @version, @channel, @sample, @charts, @published_by)
ON CONFLICT DO NOTHING;

-- name: ReleaseCount :one
SELECT count(*) FROM release;

-- name: ReleaseList :many
SELECT * FROM release;
