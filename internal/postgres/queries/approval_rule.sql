-- name: ApprovalRuleList :many
SELECT * FROM approval_rule ORDER BY name COLLATE "C";

-- name: ApprovalRuleLock :exec
-- It keeps other writers waiting, and no reader.
LOCK TABLE approval_rule IN EXCLUSIVE MODE;

-- name: ApprovalRuleSave :one
INSERT INTO approval_rule (name, selector, updated_by) VALUES (@name, @selector, @updated_by)
ON CONFLICT (name) DO UPDATE SET selector = excluded.selector, updated_by = excluded.updated_by, updated_at = now()
RETURNING updated_at;

-- name: ApprovalRuleDelete :one
DELETE FROM approval_rule WHERE name = @name RETURNING selector;
