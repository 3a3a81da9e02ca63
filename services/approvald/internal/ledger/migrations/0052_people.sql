-- An expiry is by the ledger clock, with 0 for never. signed_in marks a token from `approvalctl login`.
ALTER TABLE tokens ADD COLUMN owner TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN expires_at_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tokens ADD COLUMN signed_in INTEGER NOT NULL DEFAULT 0;
ALTER TABLE devices ADD COLUMN expires_at_ms INTEGER NOT NULL DEFAULT 0;

-- A person's account at the OpenID Connect provider. The address is the verified one of their first sign-in.
-- The groups, one on each line, are those of their latest, and are emptied when it expires.
CREATE TABLE provider_accounts (
    person          TEXT PRIMARY KEY,
    issuer          TEXT NOT NULL,
    subject         TEXT NOT NULL,
    address         TEXT NOT NULL,
    claimed_groups  TEXT NOT NULL,
    created_at_ms   INTEGER NOT NULL,
    signed_in_at_ms INTEGER NOT NULL,
    expires_at_ms   INTEGER NOT NULL
) STRICT;

CREATE UNIQUE INDEX provider_accounts_by_subject ON provider_accounts (issuer, subject);

-- The sign-ins that have been finished, until they would have run out anyway.
CREATE TABLE finished_sign_ins (
    state         TEXT PRIMARY KEY,
    expires_at_ms INTEGER NOT NULL
) STRICT;

-- Who stays out until an admin reinstates them, by each of the names that they could come back under.
CREATE TABLE removed_people (
    person        TEXT PRIMARY KEY,
    issuer        TEXT NOT NULL,
    subject       TEXT NOT NULL,
    address       TEXT NOT NULL,
    removed_at_ms INTEGER NOT NULL,
    removed_by    TEXT NOT NULL
) STRICT;

ALTER TABLE invites ADD COLUMN auditor INTEGER NOT NULL DEFAULT 0;
