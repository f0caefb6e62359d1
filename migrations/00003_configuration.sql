-- +goose Up

-- What the Terraform provider stores beside the settings. Nothing acts on it, so it has no revisions and makes no command stale.
ALTER TABLE cluster ADD COLUMN configuration jsonb NOT NULL DEFAULT '{}';
