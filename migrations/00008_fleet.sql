-- +goose Up

ALTER TABLE cluster
    ADD COLUMN labels     jsonb    NOT NULL DEFAULT '{}',
    -- What selectors see.
    ADD COLUMN selectable jsonb    NOT NULL GENERATED ALWAYS AS (
        labels || jsonb_object(ARRAY['console/provider', provider, 'console/region', region])
    ) STORED,
    -- The revisions of value sets that it has, lowest layer first. Each change of a set or a label rewrites this.
    ADD COLUMN value_sets bigint[] NOT NULL DEFAULT '{}';
-- With room on its page, a row that is saved or seen again writes none of its indexes.
ALTER TABLE cluster SET (fillfactor = 70);
CREATE INDEX cluster_by_label ON cluster USING gin (selectable);

-- The clusters of each label, by name. Names often follow labels, and the first page of env=staging would otherwise
-- have to read past every cluster named dev or prod.
CREATE TABLE cluster_label (
    cluster_id uuid NOT NULL,
    -- As key=value, in one column so that the planner knows how common it is.
    label      text NOT NULL,
    name       text NOT NULL,
    CONSTRAINT cluster_label_pkey PRIMARY KEY (cluster_id, label),
    CONSTRAINT cluster_label_cluster FOREIGN KEY (cluster_id) REFERENCES cluster ON DELETE CASCADE
);
CREATE INDEX cluster_label_by_name ON cluster_label (label, name, cluster_id);
INSERT INTO cluster_label SELECT id, key || '=' || value, name FROM cluster, jsonb_each_text(selectable);

-- +goose StatementBegin
CREATE FUNCTION index_cluster_labels() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        DELETE FROM cluster_label WHERE cluster_id = NEW.id;
    END IF;
    INSERT INTO cluster_label SELECT NEW.id, key || '=' || value, NEW.name FROM jsonb_each_text(NEW.selectable);
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER cluster_indexes_labels AFTER INSERT OR UPDATE OF labels ON cluster
    FOR EACH ROW EXECUTE FUNCTION index_cluster_labels();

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

-- How each cluster stands, so that lists can filter, sort and count by it. The console works it out from the cluster's
-- row and the releases. Only whoever holds the lock on cluster_status_basis writes this table and cluster_tally. There
-- are no foreign keys, so that it never waits for a writer of clusters, nor they for it.
CREATE TABLE cluster_status (
    cluster_id uuid        NOT NULL,
    name       text        NOT NULL,
    selectable jsonb       NOT NULL,
    conditions text[]      NOT NULL,
    -- The lower, the more it needs attention.
    health     integer     NOT NULL,
    -- The year 1 for a cluster that was never seen.
    seen_at    timestamptz NOT NULL,
    -- The version of each installed chart, by its slot in a release.
    versions   jsonb       NOT NULL,
    CONSTRAINT cluster_status_pkey PRIMARY KEY (cluster_id)
);
CREATE INDEX cluster_status_by_health ON cluster_status (health, name, cluster_id);
CREATE INDEX cluster_status_by_seen ON cluster_status (seen_at, name, cluster_id);
CREATE INDEX cluster_status_any ON cluster_status (name, cluster_id) WHERE conditions <> '{}';
CREATE INDEX cluster_status_behind ON cluster_status (name, cluster_id) WHERE 'behind' = ANY (conditions);
CREATE INDEX cluster_status_ahead ON cluster_status (name, cluster_id) WHERE 'ahead' = ANY (conditions);
CREATE INDEX cluster_status_pending ON cluster_status (name, cluster_id) WHERE 'pending' = ANY (conditions);
CREATE INDEX cluster_status_drifted ON cluster_status (name, cluster_id) WHERE 'drifted' = ANY (conditions);
CREATE INDEX cluster_status_unhealthy ON cluster_status (name, cluster_id) WHERE 'unhealthy' = ANY (conditions);
CREATE INDEX cluster_status_failed ON cluster_status (name, cluster_id) WHERE 'failed' = ANY (conditions);
CREATE INDEX cluster_status_silent ON cluster_status (name, cluster_id) WHERE 'silent' = ANY (conditions);

-- How many rows of cluster_status are alike, so that counting reads groups and not clusters.
CREATE TABLE cluster_tally (
    -- Of the next three, which may be too long for an index.
    sha256     bytea   NOT NULL,
    -- Each cluster is counted twice: with its labels, and with null for the whole fleet.
    selectable jsonb,
    conditions text[]  NOT NULL,
    versions   jsonb   NOT NULL,
    clusters   integer NOT NULL,
    CONSTRAINT cluster_tally_pkey PRIMARY KEY (sha256)
);
CREATE INDEX cluster_tally_of_fleet ON cluster_tally (sha256) WHERE selectable IS NULL;

-- One row: the catalog and the rules that every status was worked out with, but for those in stale_cluster.
CREATE TABLE cluster_status_basis (
    catalog_revision bigint  NOT NULL,
    rules            integer NOT NULL,
    CONSTRAINT cluster_status_basis_pkey PRIMARY KEY (rules)
);
INSERT INTO cluster_status_basis VALUES (0, 0);

-- The clusters whose status has to be worked out again. Each write adds a row of its own, so writers share no lock.
CREATE TABLE stale_cluster (
    id         bigint GENERATED ALWAYS AS IDENTITY,
    cluster_id uuid   NOT NULL,
    CONSTRAINT stale_cluster_pkey PRIMARY KEY (id)
);

-- A trigger also sees the writes of an older replica, and those made by hand.
-- +goose StatementBegin
CREATE FUNCTION mark_cluster_stale() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stale_cluster (cluster_id) VALUES (coalesce(NEW.id, OLD.id));
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER cluster_marks_stale AFTER INSERT OR UPDATE OR DELETE ON cluster
    FOR EACH ROW EXECUTE FUNCTION mark_cluster_stale();

CREATE INDEX cluster_by_provider ON cluster (provider, region, name, id);
CREATE INDEX run_by_status ON run (status, id);
