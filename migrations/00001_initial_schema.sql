-- +goose Up

-- Signs command tokens and run credentials. It lives here so that every replica accepts every command.
CREATE TABLE signing_key (
    id         integer     NOT NULL,
    secret     bytea       NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT signing_key_pkey PRIMARY KEY (id)
);

CREATE TABLE api_key (
    id               uuid        NOT NULL,
    name             text        NOT NULL,
    role             text        NOT NULL,
    -- No foreign key: a revoked key outlives its cluster, since runs and audit events name it.
    cluster_id       uuid,
    secret_sha256    bytea       NOT NULL,
    from_environment boolean     NOT NULL,
    created_by       text        NOT NULL,
    created_at       timestamptz NOT NULL DEFAULT now(),
    expires_at       timestamptz,
    revoked_at       timestamptz,
    CONSTRAINT api_key_pkey PRIMARY KEY (id),
    CONSTRAINT api_key_role_known CHECK (role IN ('viewer', 'operator', 'admin', 'upgrader')),
    CONSTRAINT api_key_admin_unlimited CHECK (role <> 'admin' OR cluster_id IS NULL),
    CONSTRAINT api_key_upgrader_limited CHECK (role <> 'upgrader' OR cluster_id IS NOT NULL)
);
CREATE UNIQUE INDEX api_key_secret_unique ON api_key (secret_sha256) WHERE revoked_at IS NULL;
CREATE INDEX api_key_by_cluster ON api_key (cluster_id) WHERE cluster_id IS NOT NULL;

-- No foreign keys: the log outlives what it describes.
CREATE TABLE audit_event (
    id         bigint      GENERATED ALWAYS AS IDENTITY,
    created_at timestamptz NOT NULL DEFAULT now(),
    actor      text        NOT NULL,
    actor_id   uuid,
    action     text        NOT NULL,
    cluster_id uuid,
    detail     text        NOT NULL,
    CONSTRAINT audit_event_pkey PRIMARY KEY (id)
);
CREATE INDEX audit_event_by_cluster ON audit_event (cluster_id, id);

-- Chart archives and their CRDs. Only a run that needs one may download it.
CREATE TABLE chart_file (
    sha256  text  NOT NULL,
    content bytea NOT NULL,
    CONSTRAINT chart_file_pkey PRIMARY KEY (sha256),
    CONSTRAINT chart_file_named_by_content CHECK (sha256 = encode(sha256(content), 'hex'))
);

-- Every installer that any version of the server has handed out, so that a command outlives a server upgrade.
CREATE TABLE installer (
    sha256  text  NOT NULL,
    content bytea NOT NULL,
    CONSTRAINT installer_pkey PRIMARY KEY (sha256),
    CONSTRAINT installer_named_by_content CHECK (sha256 = encode(sha256(content), 'hex'))
);

-- Rows are never changed or deleted, which lets a replica keep them in memory.
CREATE TABLE release (
    -- Without a leading v, so that v1.2.0 and 1.2.0 cannot be two releases.
    semver       text        NOT NULL,
    version      text        NOT NULL,
    channel      text        NOT NULL,
    sample       boolean     NOT NULL,
    -- For each chart: its source, its files' SHA-256 and the profile it was published with.
    charts       jsonb       NOT NULL,
    published_by text        NOT NULL,
    published_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT release_pkey PRIMARY KEY (semver),
    CONSTRAINT release_channel_known CHECK (channel IN ('stable', 'development'))
);

CREATE TABLE cluster (
    id                  uuid        NOT NULL,
    -- The ID is derived, so a cluster that is deleted and added again has the same one. This tells the two apart.
    incarnation         uuid        NOT NULL DEFAULT gen_random_uuid(),
    name                text        NOT NULL,
    provider            text        NOT NULL,
    region              text        NOT NULL,
    account_id          text        NOT NULL,
    project_id          text        NOT NULL,
    location            text        NOT NULL,
    identity            text        NOT NULL,
    provider_cluster_id text        NOT NULL,
    kube_system_uid     text,
    revision            bigint      NOT NULL DEFAULT 0,
    -- A copy of the newest revision, so that a command takes one read.
    settings            jsonb       NOT NULL DEFAULT '{}',
    -- The variables that a command requires Pre Run to have filled. Finding them takes longer than the rest of a command.
    guards              text[]      NOT NULL DEFAULT '{}',
    -- For each installed component: its chart version, and the inputs it was last applied with.
    installed           jsonb       NOT NULL DEFAULT '{}',
    created_at          timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT cluster_pkey PRIMARY KEY (id),
    CONSTRAINT cluster_binding_unique UNIQUE (kube_system_uid),
    CONSTRAINT cluster_provider_known CHECK (provider IN ('aws', 'azure', 'gcp', 'scaleway', 'universal'))
);
CREATE INDEX cluster_by_name ON cluster (name, id);

CREATE TABLE cluster_revision (
    cluster_id    uuid        NOT NULL,
    revision      bigint      NOT NULL,
    settings      jsonb       NOT NULL,
    changed       text[]      NOT NULL,
    restored_from bigint,
    author        text        NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT cluster_revision_pkey PRIMARY KEY (cluster_id, revision),
    CONSTRAINT cluster_revision_cluster FOREIGN KEY (cluster_id) REFERENCES cluster ON DELETE CASCADE
);

-- Apart from the cluster's row, since a large cluster's nodes take megabytes.
CREATE TABLE cluster_nodes (
    cluster_id  uuid        NOT NULL,
    -- Names, labels and taints, as a connect or a run last reported them.
    nodes       json        NOT NULL,
    reported_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT cluster_nodes_pkey PRIMARY KEY (cluster_id),
    CONSTRAINT cluster_nodes_cluster FOREIGN KEY (cluster_id) REFERENCES cluster ON DELETE CASCADE
);

CREATE TABLE run (
    id              bigint      GENERATED ALWAYS AS IDENTITY,
    cluster_id      uuid        NOT NULL,
    kind            text        NOT NULL,
    revision        bigint      NOT NULL,
    started_by      text        NOT NULL,
    status          text        NOT NULL DEFAULT 'running',
    -- What the run was asked to do: the command's pins and the options from its environment.
    request         jsonb       NOT NULL,
    -- What the console told it to apply, once the cluster had been looked at.
    plan            jsonb,
    -- What it changes. From the end of its preflight until the installer exits, it holds them against other runs.
    components      text[]      NOT NULL DEFAULT '{}',
    holding         boolean     NOT NULL DEFAULT false,
    -- Its last report while holding. Null until it has passed its preflight.
    held_at         timestamptz,
    -- Another run watched for a report, saw none, and took over. A later report undoes this.
    presumed_dead   boolean     NOT NULL DEFAULT false,
    steps           jsonb       NOT NULL DEFAULT '[]',
    -- Reports carry the whole journal and may arrive out of order. The longest wins.
    journal_entries integer     NOT NULL DEFAULT 0,
    started_at      timestamptz NOT NULL DEFAULT now(),
    reported_at     timestamptz NOT NULL DEFAULT now(),
    finished_at     timestamptz,
    CONSTRAINT run_pkey PRIMARY KEY (id),
    CONSTRAINT run_cluster FOREIGN KEY (cluster_id) REFERENCES cluster ON DELETE CASCADE,
    CONSTRAINT run_status_known CHECK (status IN ('running', 'succeeded', 'failed', 'planned')),
    CONSTRAINT run_finished_unless_running CHECK ((status = 'running') = (finished_at IS NULL))
);
CREATE INDEX run_by_cluster ON run (cluster_id, id);
