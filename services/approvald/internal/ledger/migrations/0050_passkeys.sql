-- People's WebAuthn credentials. Nothing here is secret.
CREATE TABLE passkeys (
    passkey_id      TEXT PRIMARY KEY,
    person          TEXT NOT NULL,
    name            TEXT NOT NULL,
    relying_party   TEXT NOT NULL,
    credential_id   BLOB NOT NULL UNIQUE,
    public_key      BLOB NOT NULL,
    transports      TEXT NOT NULL,
    backup_eligible INTEGER NOT NULL,
    sign_count      INTEGER NOT NULL,
    created_at_ms   INTEGER NOT NULL,
    used_at_ms      INTEGER NOT NULL
) STRICT;
CREATE INDEX passkeys_by_person ON passkeys (person);

-- The open code with which a person may add a passkey, as a keyed digest.
CREATE TABLE passkey_codes (
    code_id       TEXT PRIMARY KEY,
    person        TEXT NOT NULL UNIQUE,
    digest        BLOB NOT NULL,
    expires_at_ms INTEGER NOT NULL
) STRICT;

-- The last journal entry that each webhook has been sent, or has passed over.
CREATE TABLE webhook_cursors (
    name TEXT PRIMARY KEY,
    seq  INTEGER NOT NULL
) STRICT;
