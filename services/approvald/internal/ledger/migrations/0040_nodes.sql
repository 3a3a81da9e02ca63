-- A row lasts as long as its device has the node role. Surfaces and requests are in protojson; {} is none.
CREATE TABLE nodes (
    node_id         TEXT PRIMARY KEY,
    role            TEXT NOT NULL DEFAULT 'node' CHECK (role = 'node'),
    name            TEXT NOT NULL,
    version         TEXT NOT NULL,
    approved        TEXT NOT NULL,
    -- Zero until a surface has been approved.
    approved_at_ms  INTEGER NOT NULL,
    request         TEXT NOT NULL,
    last_seen_at_ms INTEGER NOT NULL,
    work_revision   INTEGER NOT NULL,
    FOREIGN KEY (node_id, role) REFERENCES device_tokens ON DELETE CASCADE
) STRICT;

CREATE TABLE node_work (
    node_id       TEXT NOT NULL REFERENCES nodes ON DELETE CASCADE,
    type          TEXT NOT NULL,
    work_id       TEXT NOT NULL,
    priority      TEXT NOT NULL CHECK (priority IN ('normal', 'high')),
    created_at_ms INTEGER NOT NULL,
    expires_at_ms INTEGER NOT NULL,
    UNIQUE (node_id, type)
) STRICT;

-- Commands that wait for a phone. The key outside the ledger digests the idempotency key and encrypts the parameters.
CREATE TABLE node_actions (
    node_id       TEXT NOT NULL REFERENCES nodes ON DELETE CASCADE,
    key_digest    BLOB NOT NULL,
    action_id     TEXT NOT NULL,
    command       TEXT NOT NULL,
    sealed_params BLOB NOT NULL,
    created_at_ms INTEGER NOT NULL,
    UNIQUE (node_id, key_digest)
) STRICT;

-- The exec policy document of this host, encrypted because it can quote commands.
CREATE TABLE host_policy (
    singleton   INTEGER PRIMARY KEY CHECK (singleton = 1),
    sealed_file BLOB NOT NULL
) STRICT;
