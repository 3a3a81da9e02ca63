CREATE TABLE grants (
    sequence        INTEGER PRIMARY KEY AUTOINCREMENT,
    grant_id        TEXT NOT NULL UNIQUE,
    -- The token or device that it is for.
    requester       TEXT NOT NULL,
    -- Keyed, over the requester and everything that the grant holds fixed.
    digest          BLOB NOT NULL,
    -- The risk flags that the reviewer saw, as bits. A widened grant covers no others.
    risks           INTEGER NOT NULL,
    -- The reviewer keys that may see it, beside admins.
    viewers_json    TEXT NOT NULL,
    -- The parts of a Grant message that never change.
    grant_json      TEXT NOT NULL,
    expires_at_ms   INTEGER NOT NULL,
    revoked_at_ms   INTEGER NOT NULL DEFAULT 0,
    revoked_by      TEXT NOT NULL DEFAULT '',
    last_used_at_ms INTEGER NOT NULL DEFAULT 0,
    use_count       INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX grants_by_digest ON grants (digest) WHERE revoked_at_ms = 0;
