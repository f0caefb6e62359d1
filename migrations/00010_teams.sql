-- +goose Up

-- A change that reaches a cluster which a rule's selector matches needs a second person.
CREATE TABLE approval_rule (
    name       text        NOT NULL,
    selector   text        NOT NULL,
    updated_by text        NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT approval_rule_pkey PRIMARY KEY (name)
);

-- A key or a login with a selector sees only the clusters that match. The owner is the person behind it.
ALTER TABLE api_key
    ADD COLUMN selector text NOT NULL DEFAULT '',
    ADD COLUMN owner    text NOT NULL DEFAULT '',
    DROP CONSTRAINT api_key_role_known,
    ADD CONSTRAINT api_key_role_known
        CHECK (role IN ('viewer', 'reviewer', 'editor', 'operator', 'admin', 'upgrader', 'agent')),
    ADD CONSTRAINT api_key_one_limit CHECK (selector = '' OR role <> 'admin' AND cluster_id IS NULL);

ALTER TABLE login
    ADD COLUMN selector text NOT NULL DEFAULT '',
    ADD COLUMN owner    text NOT NULL DEFAULT '',
    -- What the OIDC provider calls the person.
    ADD COLUMN subject  text NOT NULL DEFAULT '',
    -- An address that the provider has not verified.
    ADD COLUMN claimed_owner text NOT NULL DEFAULT '',
    ADD CONSTRAINT login_admin_unlimited CHECK (selector = '' OR role <> 'admin');

-- An audit event names its person and its cluster, and refers to where its change can be seen.
ALTER TABLE audit_event
    ADD COLUMN owner        text   NOT NULL DEFAULT '',
    -- The console writes these two, since in the C locale lower() knows only A to Z. Older events have no actor_lower.
    ADD COLUMN actor_lower  text,
    ADD COLUMN owner_lower  text   NOT NULL DEFAULT '',
    ADD COLUMN approver     text   NOT NULL DEFAULT '',
    ADD COLUMN proposal_id  bigint,
    ADD COLUMN cluster_name text   NOT NULL DEFAULT '',
    ADD COLUMN ref_kind     text   NOT NULL DEFAULT '',
    ADD COLUMN ref_number   bigint NOT NULL DEFAULT 0,
    ADD COLUMN ref_name     text   NOT NULL DEFAULT '';

-- Older events have the same facts in their details. An edit of a record has the time of its event's transaction.
WITH names AS (
    SELECT DISTINCT ON (id) id, name FROM (
        SELECT id, name FROM cluster
        UNION ALL
        SELECT cluster_id, regexp_replace(detail, '; keys revoked: \d+$', '') FROM audit_event
        WHERE action = 'cluster.delete'
    ) known
), facts AS (
    SELECT e.id, names.name AS cluster_name, family.kind, CASE family.kind
        WHEN 'settings' THEN substring(e.detail FROM '^revision (\d+)')::bigint
        WHEN 'value-set' THEN substring(e.detail FROM '^[^,]+, revision (\d+)')::bigint
        WHEN 'run' THEN substring(e.detail FROM '^run (\d+)')::bigint
        WHEN 'rollout' THEN substring(e.detail FROM '^rollout (\d+)')::bigint
        WHEN 'record' THEN (
            SELECT max(record_revision) FROM cluster_edit edit
            WHERE edit.cluster_id = e.cluster_id AND edit.created_at = e.created_at
        )
    END AS number
    FROM audit_event e
    LEFT JOIN names ON names.id = e.cluster_id
    CROSS JOIN LATERAL (
        SELECT CASE e.action
            WHEN 'cluster.change' THEN 'record' WHEN 'cluster.adopt' THEN 'run' ELSE split_part(e.action, '.', 1)
        END AS kind
    ) family
)
UPDATE audit_event SET
    cluster_name = coalesce(facts.cluster_name, ''),
    ref_kind = CASE WHEN facts.number IS NULL THEN '' ELSE facts.kind END,
    ref_number = coalesce(facts.number, 0),
    ref_name = CASE WHEN facts.kind = 'value-set' THEN split_part(detail, ',', 1) ELSE '' END
FROM facts WHERE facts.id = audit_event.id AND (facts.cluster_name IS NOT NULL OR facts.number IS NOT NULL);

CREATE INDEX audit_event_by_actor ON audit_event (coalesce(actor_lower, lower(actor)), id);
CREATE INDEX audit_event_by_owner ON audit_event (owner_lower, id) WHERE owner_lower <> '';
CREATE INDEX audit_event_by_action ON audit_event (action, id);
CREATE INDEX audit_event_by_time ON audit_event (created_at);

-- The clusters that one event reached, such as a value set's. It has no foreign keys, as the log has none.
CREATE TABLE audit_reach (
    cluster_id uuid   NOT NULL,
    event_id   bigint NOT NULL,
    CONSTRAINT audit_reach_pkey PRIMARY KEY (cluster_id, event_id)
);
ANALYZE audit_event;

CREATE TABLE proposal (
    id                bigint      GENERATED ALWAYS AS IDENTITY,
    status            text        NOT NULL DEFAULT 'open',
    -- Names what it changes, and quotes no text.
    title             text        NOT NULL,
    -- JSON: the change, and the diffs and findings that were shown for it.
    content           bytea       NOT NULL,
    -- It changes stored values and overlays alone, so an editor may approve it.
    values_only       boolean     NOT NULL,
    -- What it reaches. There are no foreign keys, since it may add or delete a cluster.
    cluster_ids       uuid[]      NOT NULL,
    clusters          jsonb       NOT NULL,
    value_sets        text[]      NOT NULL,
    -- Each different set of labels among those clusters, before and after, and the selectors of its sets and stages.
    -- A limited key sees the proposal only if all of these are within its limit.
    labels            jsonb       NOT NULL,
    selectors         text[]      NOT NULL,
    rules             text[]      NOT NULL,
    author            text        NOT NULL,
    author_owner      text        NOT NULL,
    author_key        uuid,
    author_identities text[]      NOT NULL,
    comment           text        NOT NULL,
    created_at        timestamptz NOT NULL DEFAULT now(),
    decided_by        text        NOT NULL DEFAULT '',
    decision_comment  text        NOT NULL DEFAULT '',
    decided_at        timestamptz,
    CONSTRAINT proposal_pkey PRIMARY KEY (id),
    CONSTRAINT proposal_status_known CHECK (status IN ('open', 'approved', 'rejected')),
    CONSTRAINT proposal_decided CHECK ((status = 'open') = (decided_at IS NULL))
);
CREATE INDEX proposal_by_status ON proposal (status, id);
CREATE INDEX proposal_by_cluster ON proposal USING gin (cluster_ids);

-- These are empty for a change that nobody had to approve.
ALTER TABLE cluster_revision ADD COLUMN approver text NOT NULL DEFAULT '';
ALTER TABLE cluster_edit ADD COLUMN approver text NOT NULL DEFAULT '';
ALTER TABLE value_set_revision ADD COLUMN approver text NOT NULL DEFAULT '';
ALTER TABLE rollout ADD COLUMN approver text NOT NULL DEFAULT '';
-- The cluster was in the rollout when that was approved.
ALTER TABLE rollout_cluster ADD COLUMN approved boolean NOT NULL DEFAULT false;

-- Who last changed each of the two shell texts. It is in the cluster's row, so that a command still takes one read.
ALTER TABLE cluster
    ADD COLUMN pre_run_author text NOT NULL DEFAULT '',
    ADD COLUMN pre_run_approver text NOT NULL DEFAULT '',
    ADD COLUMN post_run_author text NOT NULL DEFAULT '',
    ADD COLUMN post_run_approver text NOT NULL DEFAULT '';
UPDATE cluster SET
    pre_run_author = coalesce((
        SELECT author FROM cluster_revision WHERE cluster_id = cluster.id AND 'preRunCommand' = ANY (changed)
        ORDER BY revision DESC LIMIT 1), ''),
    post_run_author = coalesce((
        SELECT author FROM cluster_revision WHERE cluster_id = cluster.id AND 'postRunCommand' = ANY (changed)
        ORDER BY revision DESC LIMIT 1), '')
WHERE settings ?| ARRAY['preRunCommand', 'postRunCommand'];

-- Encryption

-- One row: the key that values are written under, or off. Until they have all been moved to it, some are under the
-- earlier ones.
CREATE TABLE encryption (
    id              boolean NOT NULL DEFAULT true,
    key_id          text    NOT NULL DEFAULT 'off',
    earlier_key_ids text[]  NOT NULL DEFAULT '{}',
    revision        bigint  NOT NULL DEFAULT 0,
    CONSTRAINT encryption_pkey PRIMARY KEY (id)
);
INSERT INTO encryption DEFAULT VALUES;

-- Returns the key that values are written under, which then stays so until the transaction ends.
-- +goose StatementBegin
CREATE FUNCTION hold_encryption_key() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(7366020);
    RETURN (SELECT key_id FROM encryption);
END
$$;
-- +goose StatementEnd

-- Turning encryption on gives each sealed column triggers that call this.
-- +goose StatementBegin
CREATE FUNCTION refuse_other_encryption_key() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'the database''s encryption key is now %: restart this replica with CONSOLE_ENCRYPTION_KEY as the others have it',
        hold_encryption_key() USING ERRCODE = 'check_violation', CONSTRAINT = 'encryption_key_current';
END
$$;
-- +goose StatementEnd

-- Text that starts like a sealed value is escaped.
UPDATE value_set_revision SET na_values = '$sealed$off$' || na_values WHERE starts_with(na_values, '$sealed$');
UPDATE value_set_revision SET wa_values = '$sealed$off$' || wa_values WHERE starts_with(wa_values, '$sealed$');
