-- name: CommandBasisList :many
-- Everything that requests for commands need. A request has a row only if both its key and its cluster exist.
-- The subqueries hide the arrays' lengths, so that one plan serves every call. OFFSET keeps that plan to the indexes.
SELECT asked.position::int AS position, k.id AS key_id, k.name AS key_name, k.role, k.cluster_id AS key_cluster_id, k.expires_at, k.from_environment,
    c.incarnation, c.name, c.provider, c.region, c.account_id, c.project_id, c.location, c.identity, c.provider_cluster_id,
    c.revision, c.guards, coalesce(c.settings ->> 'preRunCommand', '')::text AS pre_run, coalesce(c.settings ->> 'postRunCommand', '')::text AS post_run,
    (c.settings - '{preRunCommand, postRunCommand, nodeOverlays}'::text[])::jsonb AS small_settings,
    s.id AS signing_id, s.secret AS signing_secret, (SELECT count(*) FROM release) AS releases
FROM (SELECT id, secret FROM signing_key ORDER BY id DESC LIMIT 1) s,
    unnest((SELECT @cluster_ids::uuid[])) WITH ORDINALITY AS asked (cluster_id, position),
    LATERAL (SELECT * FROM api_key WHERE secret_sha256 = (@key_hashes::bytea[])[asked.position] AND revoked_at IS NULL OFFSET 0) k,
    LATERAL (SELECT * FROM cluster WHERE cluster.id = asked.cluster_id OFFSET 0) c;
