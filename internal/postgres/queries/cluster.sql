-- name: ClusterInsert :execrows
INSERT INTO cluster (id, name, provider, region, account_id, project_id, location, identity, provider_cluster_id,
    na_release, na_namespace, wa_release, wa_namespace, labels, value_sets)
VALUES (@id, @name, @provider, @region, @account_id, @project_id, @location, @identity, @provider_cluster_id,
    @na_release, @na_namespace, @wa_release, @wa_namespace, @labels, coalesce(@value_sets::bigint[], '{}'))
ON CONFLICT (id) DO NOTHING;

-- name: ClusterGet :one
SELECT * FROM cluster WHERE id = @id;

-- name: ClusterLock :one
SELECT * FROM cluster WHERE id = @id FOR NO KEY UPDATE;

-- name: ClusterHold :one
-- Keeps the row from being deleted until the transaction ends.
SELECT id FROM cluster WHERE id = @id FOR KEY SHARE;

-- name: ClusterGetByBinding :one
SELECT * FROM cluster WHERE kube_system_uid = @kube_system_uid::text;

-- name: ClusterListInOrder :many
SELECT * FROM cluster WHERE id = ANY (@ids::uuid[]) ORDER BY array_position(@ids, id);

-- name: ClusterListByName :many
SELECT * FROM cluster WHERE name = @name AND provider = @provider ORDER BY id;

-- name: ClusterUpdateRecord :exec
UPDATE cluster SET project_id = @project_id, location = @location, identity = @identity, provider_cluster_id = @provider_cluster_id,
    na_release = @na_release, na_namespace = @na_namespace, wa_release = @wa_release, wa_namespace = @wa_namespace,
    labels = @labels, record_revision = @record_revision
WHERE id = @id;

-- name: ClusterUpdateSettings :exec
UPDATE cluster
SET revision = @revision, settings = @settings, guards = coalesce(@guards::text[], '{}'),
    pre_run_author = @pre_run_author, pre_run_approver = @pre_run_approver,
    post_run_author = @post_run_author, post_run_approver = @post_run_approver
WHERE id = @id;

-- name: ClusterUpdateState :one
UPDATE cluster SET installed = @installed, states = @states WHERE id = @id RETURNING announced;

-- name: ClusterUpdateAnnounced :execrows
-- It does nothing while a run is changing the cluster.
UPDATE cluster SET announced = @announced
WHERE cluster.id = @id AND NOT EXISTS (SELECT FROM run WHERE cluster_id = @id AND holding AND NOT stall_announced);

-- name: ClusterBind :exec
UPDATE cluster SET kube_system_uid = @kube_system_uid::text WHERE id = @id;

-- name: ClusterUnbind :exec
UPDATE cluster SET kube_system_uid = NULL, installed = '{}', states = '{}', announced = '{}' WHERE id = @id;

-- name: ClusterDelete :one
DELETE FROM cluster WHERE id = @id RETURNING name;

-- name: ClusterListByRisk :many
-- The risk that a new chart breaks a cluster is 2 with overlays, 1 with values of any kind, and 0 with neither.
SELECT * FROM cluster
WHERE (name, id) > (@after_name::text, @after_id::uuid)
  AND @risk::int = CASE
    WHEN settings->'nodeOverlays' IS NOT NULL THEN 2
    WHEN settings->>'preRunCommand' <> '' OR settings->>'naValues' <> '' OR settings->>'waValues' <> ''
      OR value_sets <> '{}' THEN 1
    ELSE 0 END
  AND (sqlc.narg(only_id)::uuid IS NULL OR id = sqlc.narg(only_id))
  AND (sqlc.narg(within)::text IS NULL OR selectable @@ (SELECT (sqlc.narg(within)::text)::jsonpath))
ORDER BY name, id LIMIT @row_limit;

-- name: ClusterUpdateConfiguration :exec
UPDATE cluster SET configuration = @configuration WHERE id = @id;

-- name: ClusterListForCommands :many
-- Each cluster, with the key that signs its command and the sum that says whether the catalog in memory is current.
-- The subquery hides the array's length from the planner, which would otherwise plan each call anew.
SELECT sqlc.embed(cluster), sqlc.embed(signing_key),
    (SELECT coalesce(sum(release.revision), 0) FROM release)::bigint AS catalog_revision
FROM cluster, signing_key
WHERE cluster.id = ANY ((SELECT @ids::uuid[])::uuid[]) AND signing_key.id = (SELECT max(id) FROM signing_key);
