-- name: AuditEventInsert :one
-- A cluster's name never changes, so a deleted one's is that in its earlier events.
INSERT INTO audit_event (
    actor, actor_id, owner, actor_lower, owner_lower, approver, proposal_id,
    action, detail, ref_kind, ref_number, ref_name, cluster_id, cluster_name
) VALUES (
    @actor, @actor_id, @owner, @actor_lower::text, @owner_lower, @approver, @proposal_id,
    @action, @detail, @ref_kind, @ref_number, @ref_name, @cluster_id, coalesce(
        (SELECT name FROM cluster WHERE cluster.id = @cluster_id),
        (SELECT cluster_name FROM audit_event earlier WHERE earlier.cluster_id = @cluster_id AND cluster_name <> ''
         ORDER BY earlier.cluster_id DESC, earlier.id DESC LIMIT 1),
        ''
    )
)
RETURNING id;

-- name: AuditReachInsert :exec
INSERT INTO audit_reach (cluster_id, event_id) SELECT unnest(@cluster_ids::uuid[]), @event_id;

-- name: AuditEventList :many
-- Planned for its arguments, it keeps only the clauses that they ask for. Alternatives are joined by UNION: with OR,
-- the planner reads the whole log backwards for a person or a cluster that it takes to be common.
WITH matching AS NOT MATERIALIZED (
    SELECT m.id, m.owner_lower, coalesce(m.actor_lower, lower(m.actor)) AS actor_name FROM audit_event m
    WHERE m.id < @before
      AND (sqlc.narg(only_id)::bigint IS NULL OR m.id = sqlc.narg(only_id))
      AND (sqlc.narg(only_cluster)::uuid IS NULL OR m.cluster_id = sqlc.narg(only_cluster))
      AND (sqlc.narg(reaching)::uuid[] IS NULL OR m.id = ANY (ARRAY(
          SELECT own.id FROM audit_event own WHERE own.cluster_id = ANY (sqlc.narg(reaching)::uuid[])
          UNION ALL
          SELECT r.event_id FROM audit_reach r WHERE r.cluster_id = ANY (sqlc.narg(reaching)::uuid[])
      )))
      AND (sqlc.narg(actions)::text[] IS NULL OR m.action = ANY (sqlc.narg(actions)::text[]))
      AND (sqlc.narg(since)::timestamptz IS NULL OR m.created_at >= sqlc.narg(since))
      AND (sqlc.narg(until)::timestamptz IS NULL OR m.created_at < sqlc.narg(until))
), newest AS (
    -- LIMIT 0 turns a branch off. One that WHERE turns off would still start parallel workers.
    (SELECT id FROM matching ORDER BY id DESC LIMIT CASE WHEN @person::text = '' THEN @row_limit::integer ELSE 0 END)
    UNION
    (SELECT id FROM matching WHERE owner_lower = @person_lower::text
     ORDER BY id DESC LIMIT CASE WHEN @person <> '' THEN @row_limit ELSE 0 END)
    UNION
    (SELECT id FROM matching WHERE actor_name = @person_lower
     ORDER BY id DESC LIMIT CASE WHEN @person <> '' THEN @row_limit ELSE 0 END)
    UNION -- Older events, whose names are lowered by the database.
    (SELECT id FROM matching WHERE actor_name = lower(@person)
     ORDER BY id DESC LIMIT CASE WHEN lower(@person) <> @person_lower THEN @row_limit ELSE 0 END)
)
SELECT sqlc.embed(e),
    coalesce((
        SELECT max(deletion.id) >= e.id FROM audit_event deletion
        WHERE deletion.action = 'cluster.delete' AND deletion.cluster_id = e.cluster_id
    ), false)::boolean AS cluster_deleted,
    -- With EXISTS, every run would be read.
    (SELECT count(*) > 0 FROM run WHERE e.ref_kind = 'run' AND run.id = e.ref_number)::boolean AS run_kept
FROM audit_event e WHERE e.id = ANY (ARRAY(SELECT id FROM newest))
ORDER BY e.id DESC LIMIT @row_limit;
