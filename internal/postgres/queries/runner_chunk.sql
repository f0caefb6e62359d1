-- name: RunnerChunkInsert :exec
INSERT INTO runner_chunk (sha256, number, content) VALUES (@sha256, @number, @content);

-- name: RunnerChunkGet :one
SELECT content FROM runner_chunk WHERE sha256 = @sha256 AND number = @number;

-- name: RunnerChunkSize :one
SELECT coalesce(sum(octet_length(content)), 0)::bigint FROM runner_chunk WHERE sha256 = @sha256;
