-- name: ChartFileInsert :exec
INSERT INTO chart_file (sha256, content) VALUES (@sha256, @content) ON CONFLICT DO NOTHING;

-- name: ChartFileGet :one
SELECT content FROM chart_file WHERE sha256 = @sha256;
