-- +goose Up

-- A signed-in browser. Its cookie holds a random token, of which only the hash is here.
CREATE TABLE login (
    id           uuid        NOT NULL,
    token_sha256 bytea       NOT NULL,
    -- Set for a login by API key, which has the key's name, role and limit, and ends with it.
    key_id       uuid,
    name         text        NOT NULL,
    role         text        NOT NULL,
    expires_at   timestamptz NOT NULL,
    CONSTRAINT login_pkey PRIMARY KEY (id),
    CONSTRAINT login_token_unique UNIQUE (token_sha256),
    CONSTRAINT login_key FOREIGN KEY (key_id) REFERENCES api_key ON DELETE CASCADE
);
