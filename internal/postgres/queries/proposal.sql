-- name: ProposalLock :exec
-- Proposals are opened one at a time, so that one which is sent twice is kept once.
SELECT pg_advisory_xact_lock(7366010);

-- name: ProposalListAlike :many
SELECT id, comment FROM proposal
WHERE status = 'open' AND title = @title AND author_identities = @author_identities::text[]
  AND cluster_ids = @cluster_ids::uuid[]
ORDER BY id DESC LIMIT 5;

-- name: ProposalInsert :one
INSERT INTO proposal (
    title, content, values_only, cluster_ids, clusters, value_sets, labels, selectors, rules,
    author, author_owner, author_key, author_identities, comment
) VALUES (
    @title, '', @values_only, @cluster_ids, @clusters, @value_sets, @labels, @selectors, @rules,
    @author, @author_owner, @author_key, @author_identities, ''
)
RETURNING id;

-- name: ProposalSetContent :exec
-- These are sealed for their row, so they are written once its ID is known.
UPDATE proposal SET content = @content, comment = @comment WHERE id = @id;

-- name: ProposalGetContent :one
SELECT content FROM proposal WHERE id = @id;

-- name: ProposalList :many
-- For a limited actor, it has those whose clusters were all within the limit, and still are.
SELECT id, status, title, values_only, clusters, value_sets, selectors, rules,
    author, author_owner, author_key, author_identities, comment, created_at, decided_by, decision_comment, decided_at
FROM proposal
WHERE proposal.id BETWEEN @first::bigint AND @last::bigint AND (@status::text = '' OR status = @status)
  AND (sqlc.narg(cluster_id)::uuid IS NULL OR cluster_ids @> ARRAY[sqlc.narg(cluster_id)::uuid])
  AND (@value_set::text = '' OR @value_set = ANY (value_sets))
  AND (sqlc.narg(only_cluster)::uuid IS NULL OR cluster_ids <@ ARRAY[sqlc.narg(only_cluster)::uuid])
  AND (sqlc.narg(within)::text IS NULL OR NOT EXISTS (
    SELECT FROM (
        SELECT jsonb_array_elements(proposal.labels) AS labels
        UNION ALL SELECT selectable FROM cluster WHERE cluster.id = ANY (proposal.cluster_ids)
    ) AS one WHERE NOT one.labels @@ (sqlc.narg(within)::text)::jsonpath))
ORDER BY proposal.id DESC LIMIT @row_limit;

-- name: ProposalClose :one
UPDATE proposal
SET status = @status, decided_by = @decided_by, decision_comment = @decision_comment, decided_at = now()
WHERE id = @id AND status = 'open'
RETURNING decided_at;
