-- Lists of scopes and roles are words between spaces. A description is a DeviceDescription in protojson.
CREATE TABLE devices (
    device_id       TEXT PRIMARY KEY,
    public_key      TEXT NOT NULL,
    description     TEXT NOT NULL,
    label           TEXT NOT NULL,
    scopes          TEXT NOT NULL,
    remote_ip       TEXT NOT NULL,
    pairing_method  TEXT NOT NULL,
    created_at_ms   INTEGER NOT NULL,
    approved_at_ms  INTEGER NOT NULL,
    last_seen_at_ms INTEGER NOT NULL
) STRICT;

-- One row for each approved role. The secret is derived from the salt with the key outside the ledger.
-- A collectable one is handed, once, to its device without any other credential.
CREATE TABLE device_tokens (
    device_id       TEXT NOT NULL REFERENCES devices ON DELETE CASCADE,
    role            TEXT NOT NULL CHECK (role IN ('operator', 'node')),
    salt            TEXT NOT NULL,
    scopes          TEXT NOT NULL,
    collectable     INTEGER NOT NULL,
    created_at_ms   INTEGER NOT NULL,
    rotated_at_ms   INTEGER NOT NULL,
    revoked_at_ms   INTEGER NOT NULL,
    last_used_at_ms INTEGER NOT NULL,
    PRIMARY KEY (device_id, role)
) STRICT, WITHOUT ROWID;

-- The request is a PairingRequest in protojson. The source is what rate limits count it under.
CREATE TABLE pairing_requests (
    request_id    TEXT PRIMARY KEY,
    device_id     TEXT NOT NULL UNIQUE,
    anonymous     INTEGER NOT NULL,
    source        TEXT NOT NULL,
    request       TEXT NOT NULL,
    expires_at_ms INTEGER NOT NULL
) STRICT;

-- A code belongs to the first device that presents it, and is spent once that device is let in.
CREATE TABLE setup_codes (
    setup_id      TEXT PRIMARY KEY,
    digest        BLOB NOT NULL UNIQUE,
    access        TEXT NOT NULL,
    expires_at_ms INTEGER NOT NULL,
    device_id     TEXT NOT NULL DEFAULT '',
    device_name   TEXT NOT NULL DEFAULT '',
    spent_at_ms   INTEGER NOT NULL DEFAULT 0,
    delivered     INTEGER NOT NULL DEFAULT 0
) STRICT;
