-- name: ValueSetRevisionInsert :one
INSERT INTO value_set_revision (
    name, revision, selector, priority, na_values, wa_values, deleted, changed, restored_from, author, approver, staged
) VALUES (
    @name, @revision, @selector, @priority, @na_values, @wa_values, @deleted, @changed, @restored_from, @author, @approver,
    @staged
)
RETURNING id, created_at;

-- name: ValueSetRevisionListByID :many
SELECT * FROM value_set_revision WHERE id = ANY (@ids::bigint[]);

-- name: ValueSetRevisionList :many
SELECT * FROM value_set_revision WHERE name = @name AND revision < @before AND NOT staged
ORDER BY revision DESC LIMIT @row_limit;

-- name: ValueSetRevisionGet :one
SELECT * FROM value_set_revision WHERE name = @name AND revision = @revision AND NOT staged;

-- name: ValueSetRevisionNewest :one
SELECT coalesce(max(revision), 0)::bigint FROM value_set_revision WHERE name = @name AND NOT staged;

-- name: ValueSetRevisionListDeleted :many
SELECT DISTINCT ON (r.name) r.* FROM value_set_revision r
WHERE r.deleted AND r.name > @after AND NOT EXISTS (SELECT FROM value_set s WHERE s.name = r.name)
ORDER BY r.name, r.revision DESC LIMIT @row_limit;
