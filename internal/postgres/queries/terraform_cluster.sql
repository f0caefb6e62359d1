-- name: TerraformClusterExists :one
SELECT EXISTS (SELECT FROM terraform_cluster WHERE cluster_id = @cluster_id);

-- name: TerraformClusterInsert :exec
INSERT INTO terraform_cluster (cluster_id) SELECT id FROM cluster WHERE id = @cluster_id FOR KEY SHARE
ON CONFLICT DO NOTHING;
