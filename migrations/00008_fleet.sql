-- +goose Up

ALTER TABLE cluster
    ADD COLUMN labels     jsonb    NOT NULL DEFAULT '{}',
    -- What selectors see.
    ADD COLUMN selectable jsonb    NOT NULL GENERATED ALWAYS AS (
        labels || jsonb_object(ARRAY['console/provider', provider, 'console/region', region])
    ) STORED,
    -- The revisions of value sets that it has, lowest layer first. Each change of a set or a label rewrites this.
    ADD COLUMN value_sets bigint[] NOT NULL DEFAULT '{}';
CREATE INDEX cluster_by_label ON cluster USING gin (selectable);

-- Rows are never changed or deleted, since commands name them and replicas keep them in memory.
CREATE TABLE value_set_revision (
    id            bigint      GENERATED ALWAYS AS IDENTITY,
    name          text        NOT NULL,
    revision      bigint      NOT NULL,
    selector      text        NOT NULL,
    priority      integer     NOT NULL,
    na_values     text        NOT NULL,
    wa_values     text        NOT NULL,
    -- A deletion is a revision too, with no content.
    deleted       boolean     NOT NULL,
    changed       text[]      NOT NULL,
    restored_from bigint,
    author        text        NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT value_set_revision_pkey PRIMARY KEY (id),
    CONSTRAINT value_set_revision_unique UNIQUE (name, revision)
);

-- The sets that exist, each with its current revision.
CREATE TABLE value_set (
    name        text   NOT NULL,
    revision_id bigint NOT NULL,
    CONSTRAINT value_set_pkey PRIMARY KEY (name),
    CONSTRAINT value_set_current FOREIGN KEY (revision_id) REFERENCES value_set_revision
);
