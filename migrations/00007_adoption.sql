-- +goose Up

-- The name and the namespace of each component's Helm release. An empty one is the default.
ALTER TABLE cluster
    ADD COLUMN na_release   text NOT NULL DEFAULT '',
    ADD COLUMN na_namespace text NOT NULL DEFAULT '',
    ADD COLUMN wa_release   text NOT NULL DEFAULT '',
    ADD COLUMN wa_namespace text NOT NULL DEFAULT '';

-- A release may be promoted and withdrawn. Each change raises its revision, and rows are never deleted, so the sum
-- of the revisions tells a replica whether its copy in memory is current.
ALTER TABLE release
    ADD COLUMN revision      bigint  NOT NULL DEFAULT 1,
    ADD COLUMN withdrawn     boolean NOT NULL DEFAULT false,
    -- The channel that it was published in, once it has been moved.
    ADD COLUMN first_channel text;
