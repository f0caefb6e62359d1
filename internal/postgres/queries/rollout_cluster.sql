-- name: RolloutClusterHalted :many
-- The halted rollouts whose change a cluster has been given, and has yet to apply.
SELECT rollout.id, rollout.name FROM rollout_cluster JOIN rollout ON rollout.id = rollout_id
WHERE cluster_id = @cluster_id AND state = 'applying' AND status = 'halted' ORDER BY rollout.id;
