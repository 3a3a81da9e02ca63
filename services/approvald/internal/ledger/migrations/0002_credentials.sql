-- Secrets are stored only as digests under the key that is kept outside the ledger.
CREATE TABLE tokens (
    token_id      TEXT PRIMARY KEY,
    digest        BLOB NOT NULL UNIQUE,
    name          TEXT NOT NULL,
    role          TEXT NOT NULL,
    agent_id      TEXT NOT NULL,
    channel       TEXT NOT NULL,
    built_in      INTEGER NOT NULL,
    created_at_ms INTEGER NOT NULL,
    revoked_at_ms INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE UNIQUE INDEX tokens_by_live_name ON tokens (name) WHERE revoked_at_ms = 0;

-- An identity is a device (no channel) or a chat account.
CREATE TABLE invites (
    invite_id        TEXT PRIMARY KEY,
    digest           BLOB NOT NULL UNIQUE,
    reviewer         TEXT NOT NULL,
    admin            INTEGER NOT NULL,
    created_at_ms    INTEGER NOT NULL,
    expires_at_ms    INTEGER NOT NULL,
    redeemed_channel TEXT NOT NULL DEFAULT '',
    redeemed_id      TEXT NOT NULL DEFAULT ''
) STRICT;

CREATE TABLE enrolments (
    channel       TEXT NOT NULL,
    id            TEXT NOT NULL,
    reviewer      TEXT NOT NULL,
    created_at_ms INTEGER NOT NULL,
    PRIMARY KEY (channel, id)
) STRICT, WITHOUT ROWID;
