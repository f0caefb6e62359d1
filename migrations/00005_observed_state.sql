-- +goose Up

-- For each component: what a run last saw of it, and which runs changed it or failed to.
ALTER TABLE cluster ADD COLUMN states jsonb NOT NULL DEFAULT '{}';

-- Counts the edits of the record, apart from the settings' revision. A command carries both.
ALTER TABLE cluster ADD COLUMN record_revision bigint NOT NULL DEFAULT 0;

CREATE TABLE cluster_edit (
    cluster_id      uuid        NOT NULL,
    record_revision bigint      NOT NULL,
    -- Each field that it changed, with the value before and after.
    changes         jsonb       NOT NULL,
    author          text        NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT cluster_edit_pkey PRIMARY KEY (cluster_id, record_revision),
    CONSTRAINT cluster_edit_cluster FOREIGN KEY (cluster_id) REFERENCES cluster ON DELETE CASCADE
);

-- The run that was given this one's releases while it was silent. Unlike presumed_dead, no later report undoes it.
ALTER TABLE run ADD COLUMN taken_over_by bigint;
-- It was refused only because another run was in progress, which is no failure of the cluster.
ALTER TABLE run ADD COLUMN turned_away boolean NOT NULL DEFAULT false;
