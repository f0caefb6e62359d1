-- name: InstallerInsert :exec
INSERT INTO installer (sha256, content) VALUES (@sha256, @content) ON CONFLICT DO NOTHING;

-- name: InstallerGet :one
SELECT content FROM installer WHERE sha256 = @sha256;
