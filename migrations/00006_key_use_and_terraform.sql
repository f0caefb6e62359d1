-- +goose Up

-- Replicas store it in the background, so it may be a minute behind.
ALTER TABLE api_key ADD COLUMN last_used_at timestamptz;

-- Names the form that asked for the key, so that sending it twice makes one.
ALTER TABLE api_key ADD COLUMN request_sha256 bytea;
CREATE UNIQUE INDEX api_key_request_unique ON api_key (request_sha256) WHERE request_sha256 IS NOT NULL;

-- A deleted cluster's name is only in the event of its deletion.
CREATE INDEX audit_event_cluster_deletions ON audit_event (cluster_id) WHERE action = 'cluster.delete';

-- The clusters whose settings the Terraform provider has saved.
CREATE TABLE terraform_cluster (
    cluster_id uuid NOT NULL,
    CONSTRAINT terraform_cluster_pkey PRIMARY KEY (cluster_id),
    CONSTRAINT terraform_cluster_cluster FOREIGN KEY (cluster_id) REFERENCES cluster ON DELETE CASCADE
);
-- Earlier versions did not note this, so any cluster that is connected may be one.
INSERT INTO terraform_cluster SELECT id FROM cluster WHERE kube_system_uid IS NOT NULL;
