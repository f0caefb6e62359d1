-- +goose Up

-- The name and the namespace of each component's Helm release. An empty one is the default.
ALTER TABLE cluster
    ADD COLUMN na_release   text NOT NULL DEFAULT '',
    ADD COLUMN na_namespace text NOT NULL DEFAULT '',
    ADD COLUMN wa_release   text NOT NULL DEFAULT '',
    ADD COLUMN wa_namespace text NOT NULL DEFAULT '';
