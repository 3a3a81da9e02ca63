-- The built-in tokens that have been revoked, by a hash that needs no key. A ledger with another key takes these
-- over from the file of revocations, and so still refuses the token files that hold them.
CREATE TABLE revoked_secrets (
    hash TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

-- Digests of the configuration file and of each of its sections, so that the journal can say what has changed.
ALTER TABLE config_in_force ADD COLUMN file_digest TEXT NOT NULL DEFAULT '';
ALTER TABLE config_in_force ADD COLUMN sections_json TEXT NOT NULL DEFAULT '{}';
