-- +goose Up

-- The programs that commands download. They are here so that any replica, of any later version, can serve them.
CREATE TABLE runner (
    -- Of the program itself, and not of its compressed form.
    sha256     text        NOT NULL,
    -- When a replica last said that its commands pin this runner.
    offered_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT runner_pkey PRIMARY KEY (sha256)
);

-- One gzip stream in pieces, so that neither storing nor serving a runner holds all of it in memory.
CREATE TABLE runner_chunk (
    sha256  text    NOT NULL,
    number  integer NOT NULL,
    content bytea   NOT NULL,
    CONSTRAINT runner_chunk_pkey PRIMARY KEY (sha256, number),
    CONSTRAINT runner_chunk_runner FOREIGN KEY (sha256) REFERENCES runner ON DELETE CASCADE
);
-- It is compressed already.
ALTER TABLE runner_chunk ALTER COLUMN content SET STORAGE EXTERNAL;
