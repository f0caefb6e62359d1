-- +goose Up

-- Rollouts

CREATE TABLE rollout (
    id              bigint      GENERATED ALWAYS AS IDENTITY,
    name            text        NOT NULL,
    -- What it changes: the target release, or else a value set, whose staged revision has the new content.
    target_release  text,
    value_set       text,
    staged_revision bigint,
    -- Errors about values stop no cluster's turn.
    forced          boolean     NOT NULL,
    -- Each stage's selector, limit, soak time and gate.
    stages          jsonb       NOT NULL,
    -- The stage that it is in, from 0, and whether that has begun. A manual one waits for a person.
    stage           integer     NOT NULL DEFAULT 0,
    begun           boolean     NOT NULL DEFAULT false,
    status          text        NOT NULL DEFAULT 'running',
    -- Why it is paused, halted or aborted.
    cause           text        NOT NULL DEFAULT '',
    created_by      text        NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    updated_at      timestamptz NOT NULL DEFAULT now(),
    finished_at     timestamptz,
    CONSTRAINT rollout_pkey PRIMARY KEY (id),
    CONSTRAINT rollout_staged FOREIGN KEY (staged_revision) REFERENCES value_set_revision,
    CONSTRAINT rollout_one_change CHECK ((target_release IS NULL) <> (value_set IS NULL)),
    CONSTRAINT rollout_set_staged CHECK ((value_set IS NULL) = (staged_revision IS NULL)),
    CONSTRAINT rollout_status_known CHECK (status IN ('running', 'paused', 'halted', 'succeeded', 'aborted')),
    CONSTRAINT rollout_finished_at_end CHECK ((status IN ('succeeded', 'aborted')) = (finished_at IS NOT NULL))
);
CREATE INDEX rollout_active ON rollout (id) WHERE finished_at IS NULL;
CREATE UNIQUE INDEX rollout_one_for_set ON rollout (value_set) WHERE finished_at IS NULL;

-- The clusters that a rollout's stages cover.
CREATE TABLE rollout_cluster (
    rollout_id bigint      NOT NULL,
    cluster_id uuid        NOT NULL,
    name       text        NOT NULL,
    stage      integer     NOT NULL,
    state      text        NOT NULL DEFAULT 'waiting',
    -- What it waits for, or why it failed.
    note       text        NOT NULL DEFAULT '',
    -- The finding that stopped its turn. It may quote values.
    finding    text        NOT NULL DEFAULT '',
    failed_run bigint      NOT NULL DEFAULT 0,
    -- What it had before its turn, so that it can be given back. Null until then.
    previous   jsonb,
    -- Only a run after this one can fail it.
    after_run  bigint      NOT NULL DEFAULT 0,
    turn_at    timestamptz,
    ready_at   timestamptz,
    -- It had applied the change, or was applying it, when it was skipped or the rollout was aborted.
    moved      boolean     NOT NULL DEFAULT false,
    CONSTRAINT rollout_cluster_pkey PRIMARY KEY (rollout_id, cluster_id),
    CONSTRAINT rollout_cluster_rollout FOREIGN KEY (rollout_id) REFERENCES rollout ON DELETE CASCADE,
    CONSTRAINT rollout_cluster_cluster FOREIGN KEY (cluster_id) REFERENCES cluster ON DELETE CASCADE,
    CONSTRAINT rollout_cluster_state_known CHECK (
        state IN ('waiting', 'applying', 'soaking', 'done', 'failed', 'skipped')
    )
);
CREATE INDEX rollout_cluster_by_state ON rollout_cluster (rollout_id, state, stage, name, cluster_id);
CREATE INDEX rollout_cluster_by_cluster ON rollout_cluster (cluster_id);

-- A staged revision is a rollout's. It is no part of its set's history, which gets a copy if the rollout succeeds.
ALTER TABLE value_set_revision
    ADD COLUMN staged boolean NOT NULL DEFAULT false,
    DROP CONSTRAINT value_set_revision_unique;
CREATE UNIQUE INDEX value_set_revision_unique ON value_set_revision (name, revision) WHERE NOT staged;

ALTER TABLE cluster
    -- By name, the sets of which it has another revision than the current one. 0 stands for none.
    ADD COLUMN pinned_sets       jsonb  NOT NULL DEFAULT '{}',
    -- The releases that its channel does not offer it, since their rollouts have not reached it.
    ADD COLUMN withheld_releases text[] NOT NULL DEFAULT '{}';

-- Webhooks

CREATE TABLE webhook (
    id             uuid        NOT NULL,
    -- A chat service's URL is as secret as the key that signs.
    url            text        NOT NULL,
    secret         text        NOT NULL,
    -- The types that it wants. None stands for all.
    events         text[]      NOT NULL,
    -- Names the form that made it, so that a reload makes no second one.
    request_sha256 bytea,
    created_by     text        NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT webhook_pkey PRIMARY KEY (id),
    CONSTRAINT webhook_request_unique UNIQUE (request_sha256)
);

-- One event for one webhook, and how sending it went. River's job decides when it is sent.
CREATE TABLE webhook_delivery (
    id              uuid        NOT NULL,
    webhook_id      uuid        NOT NULL,
    type            text        NOT NULL,
    -- Its text and data.
    event           jsonb       NOT NULL,
    status          text        NOT NULL DEFAULT 'pending',
    attempts        jsonb       NOT NULL DEFAULT '[]',
    next_attempt_at timestamptz,
    created_at      timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT webhook_delivery_pkey PRIMARY KEY (id),
    CONSTRAINT webhook_delivery_webhook FOREIGN KEY (webhook_id) REFERENCES webhook ON DELETE CASCADE,
    CONSTRAINT webhook_delivery_status_known CHECK (status IN ('pending', 'delivered', 'failed'))
);
CREATE INDEX webhook_delivery_by_webhook ON webhook_delivery (webhook_id, id);
CREATE INDEX webhook_delivery_pending ON webhook_delivery (webhook_id) WHERE status = 'pending';

-- What webhooks have been told. What began before there were any is no news.
ALTER TABLE run ADD COLUMN stall_announced boolean NOT NULL DEFAULT false;
UPDATE run SET stall_announced = true WHERE status = 'running' AND reported_at < now() - interval '30 seconds';

ALTER TABLE cluster ADD COLUMN announced text[] NOT NULL DEFAULT '{}';
UPDATE cluster SET announced = '{cluster.drifted}' WHERE states @? '$.*.seen.drift[0]';
UPDATE cluster SET announced = announced || '{cluster.unhealthy}'
WHERE states @? '$.*.seen ? (exists(@.unready[0]) || @.status != "deployed")';

-- Agents

ALTER TABLE api_key
    DROP CONSTRAINT api_key_role_known,
    ADD CONSTRAINT api_key_role_known CHECK (role IN ('viewer', 'operator', 'admin', 'upgrader', 'agent')),
    ADD CONSTRAINT api_key_agent_limited CHECK (role <> 'agent' OR cluster_id IS NOT NULL);

-- Each agent's last report. It is apart from the cluster's row, whose every write marks the cluster stale. No column
-- that a report changes has an index, so the row is rewritten in its own page.
CREATE TABLE agent (
    cluster_id       uuid             NOT NULL,
    key_id           uuid             NOT NULL,
    build            text             NOT NULL,
    interval_seconds double precision NOT NULL,
    can_apply        boolean          NOT NULL,
    -- Why it could not look.
    problem          text             NOT NULL,
    -- What it waits for, as sentences.
    waiting          text[]           NOT NULL,
    -- The variables that stored values refer to, and that it lacks.
    lacks            text[]           NOT NULL,
    reported_at      timestamptz      NOT NULL DEFAULT now(),
    -- When it last found every component as the cluster's row has it.
    observed_at      timestamptz,
    silent           boolean          NOT NULL DEFAULT false,
    -- It was removed. The row stays for the time of its last look.
    forgotten        boolean          NOT NULL DEFAULT false,
    CONSTRAINT agent_pkey PRIMARY KEY (cluster_id),
    CONSTRAINT agent_cluster FOREIGN KEY (cluster_id) REFERENCES cluster ON DELETE CASCADE
) WITH (fillfactor = 50);

-- +goose StatementBegin
CREATE FUNCTION mark_agent_stale() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stale_cluster (cluster_id) VALUES (OLD.cluster_id);
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER agent_marks_stale AFTER UPDATE ON agent
    FOR EACH ROW WHEN (OLD.silent <> NEW.silent) EXECUTE FUNCTION mark_agent_stale();

-- One row: since when agents have been able to report without a break, and when a replica last said so.
CREATE TABLE agent_uptime (
    id           boolean     NOT NULL DEFAULT true,
    since        timestamptz NOT NULL DEFAULT now(),
    confirmed_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT agent_uptime_pkey PRIMARY KEY (id)
);
INSERT INTO agent_uptime DEFAULT VALUES;
