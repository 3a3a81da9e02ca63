-- Which kinds and outcomes exist. A new one is a row here, and needs no new operator_approvals.
CREATE TABLE approval_kinds (kind TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
INSERT INTO approval_kinds VALUES ('exec'), ('plugin'), ('system-agent');

CREATE TABLE approval_outcomes (
    status   TEXT NOT NULL,
    decision TEXT NOT NULL,
    reason   TEXT NOT NULL,
    PRIMARY KEY (status, decision, reason)
) STRICT, WITHOUT ROWID;
INSERT INTO approval_outcomes VALUES
    ('pending', '', ''),
    ('allowed', 'allow-once', 'user'), ('allowed', 'allow-always', 'user'), ('allowed', 'allow-once', 'grant'), ('allowed', 'allow-once', 'rule'),
    ('denied', 'deny', 'user'), ('denied', 'deny', 'malformed-verdict'), ('denied', 'deny', 'no-route'), ('denied', 'deny', 'rule'),
    ('expired', '', 'timeout'),
    ('cancelled', '', 'run-aborted'), ('cancelled', '', 'gateway-restart');

-- Text and times that are not set are '' and 0. Digests are keyed, so the request cannot be guessed from them.
CREATE TABLE new_approvals (
    approval_id         TEXT NOT NULL UNIQUE,
    resolution_ref      TEXT NOT NULL UNIQUE,
    kind                TEXT NOT NULL REFERENCES approval_kinds,
    status              TEXT NOT NULL,
    -- What a retry, a consume and the cancelling of a run must each match.
    request_digest      BLOB NOT NULL,
    binding_digest      BLOB NOT NULL DEFAULT x'',
    run_digest          BLOB NOT NULL DEFAULT x'',
    source_agent_id     TEXT NOT NULL,
    source_session_key  TEXT NOT NULL,
    audience_json       TEXT NOT NULL,
    trace_json          TEXT NOT NULL,
    requester_device_id TEXT NOT NULL,
    requester_client_id TEXT NOT NULL,
    requester_token_id  TEXT NOT NULL,
    -- 'null' if the record has no reviewer list.
    reviewers_json      TEXT NOT NULL,
    channels_json       TEXT NOT NULL,
    -- Whether the routes chose those two, and not the approval runtime.
    routed              INTEGER NOT NULL DEFAULT 0,
    -- How many people must allow it, in all or by group. 'null' is any one reviewer.
    quorum_json         TEXT NOT NULL DEFAULT 'null',
    durable             INTEGER NOT NULL DEFAULT 0,
    suppressed          INTEGER NOT NULL DEFAULT 0,
    ends_if_abandoned   INTEGER NOT NULL DEFAULT 0,
    runtime_epoch       INTEGER NOT NULL,
    created_at_ms       INTEGER NOT NULL,
    expires_at_ms       INTEGER NOT NULL,
    -- The same moment by the ledger clock.
    deadline_ms         INTEGER NOT NULL,
    updated_at_ms       INTEGER NOT NULL,
    decision            TEXT NOT NULL DEFAULT '',
    note                TEXT NOT NULL DEFAULT '',
    terminal_reason     TEXT NOT NULL DEFAULT '',
    resolved_at_ms      INTEGER NOT NULL DEFAULT 0,
    resolver_kind       TEXT NOT NULL DEFAULT '',
    resolver_id         TEXT NOT NULL DEFAULT '',
    resolver_name       TEXT NOT NULL DEFAULT '',
    resolver_surface    TEXT NOT NULL DEFAULT '',
    -- The grants that answered it or that its allow-always made, between spaces.
    grant_ids           TEXT NOT NULL DEFAULT '',
    rule_name           TEXT NOT NULL DEFAULT '',
    answer_json         TEXT NOT NULL DEFAULT 'null',
    -- By the ledger clock. Zero unless it is an allow that is neither spent nor withdrawn.
    usable_until_ms     INTEGER NOT NULL DEFAULT 0,
    withdrawn_at_ms     INTEGER NOT NULL DEFAULT 0,
    consumed_at_ms      INTEGER NOT NULL DEFAULT 0,
    consumed_by         TEXT NOT NULL DEFAULT '',
    -- The request that took this one's place after a restart, and the one whose place it took.
    successor_id        TEXT NOT NULL DEFAULT '',
    predecessor_id      TEXT NOT NULL DEFAULT '',
    presentation_digest TEXT NOT NULL DEFAULT '',
    -- The long values come last, so that reading the columns above never has to walk their overflow pages.
    -- Encrypted: the digests from which allow-always makes a grant. Only a durable request needs them here.
    grant_subject       BLOB NOT NULL DEFAULT x'',
    -- A command's spans, packed. If this is empty, any spans are in presentation_json.
    spans               BLOB NOT NULL DEFAULT x'',
    presentation_json   TEXT NOT NULL,
    FOREIGN KEY (status, decision, terminal_reason) REFERENCES approval_outcomes,
    CHECK ((status = 'pending') = (resolved_at_ms = 0)),
    CHECK (status <> 'allowed' OR resolved_at_ms < expires_at_ms),
    CHECK (status = 'allowed' OR consumed_at_ms = 0 AND usable_until_ms = 0 AND withdrawn_at_ms = 0),
    -- A record with a successor was never used, and never can be.
    CHECK (successor_id = '' OR terminal_reason = 'gateway-restart' OR status = 'allowed' AND consumed_at_ms = 0)
) STRICT;

INSERT INTO new_approvals (approval_id, resolution_ref, kind, status, request_digest, source_agent_id, source_session_key,
    audience_json, trace_json, requester_device_id, requester_client_id, requester_token_id, reviewers_json, channels_json,
    runtime_epoch, created_at_ms, expires_at_ms, deadline_ms, updated_at_ms, decision, note, terminal_reason, resolved_at_ms,
    resolver_kind, resolver_id, resolver_name, resolver_surface, grant_ids, consumed_at_ms, consumed_by, presentation_json)
SELECT approval_id, resolution_ref, kind, status, request_digest, source_agent_id, source_session_key,
    audience_json, trace_json, requester_device_id, requester_client_id, requester_token_id, reviewers_json, channels_json,
    runtime_epoch, created_at_ms, expires_at_ms, expires_at_ms, updated_at_ms, decision, note, terminal_reason, resolved_at_ms,
    resolver_kind, resolver_id, resolver_name, resolver_surface, grant_id, consumed_at_ms, consumed_by, presentation_json
FROM operator_approvals ORDER BY rowid;

-- Dropping the old table deletes the deliveries that refer to it, so they wait elsewhere.
CREATE TABLE kept_deliveries AS SELECT * FROM operator_approval_deliveries ORDER BY rowid;
DELETE FROM operator_approval_deliveries;
DROP TABLE operator_approvals;
ALTER TABLE new_approvals RENAME TO operator_approvals;
INSERT INTO operator_approval_deliveries SELECT * FROM kept_deliveries ORDER BY rowid;
DROP TABLE kept_deliveries;

-- Partial, so that each row is in only the indexes that can be asked for it.
CREATE INDEX operator_approvals_by_expiry ON operator_approvals (status, expires_at_ms) WHERE resolved_at_ms = 0;
CREATE INDEX operator_approvals_by_session ON operator_approvals (source_session_key, created_at_ms DESC) WHERE source_session_key <> '';
CREATE INDEX operator_approvals_by_resolution ON operator_approvals (resolved_at_ms, approval_id) WHERE resolved_at_ms > 0;
CREATE INDEX operator_approvals_by_outcome ON operator_approvals (kind, status, resolved_at_ms, approval_id) WHERE resolved_at_ms > 0;
CREATE INDEX operator_approvals_by_agent ON operator_approvals (source_agent_id, kind, status, resolved_at_ms, approval_id) WHERE resolved_at_ms > 0;
CREATE INDEX operator_approvals_usable ON operator_approvals (usable_until_ms, run_digest) WHERE usable_until_ms > 0;

-- A verdict may name either an id or a ref, so no text may be both.
CREATE TRIGGER operator_approvals_keep_ids_and_refs_apart BEFORE INSERT ON operator_approvals
WHEN EXISTS (SELECT 1 FROM operator_approvals WHERE approval_id = NEW.resolution_ref)
    OR EXISTS (SELECT 1 FROM operator_approvals WHERE resolution_ref = NEW.approval_id)
BEGIN
    SELECT RAISE(IGNORE);
END;

-- The allows given to a request that needs several. The key is what makes a person count once.
CREATE TABLE operator_approval_votes (
    approval_id TEXT NOT NULL REFERENCES operator_approvals (approval_id) ON DELETE CASCADE,
    person      TEXT NOT NULL,
    surface     TEXT NOT NULL,
    note        TEXT NOT NULL,
    cast_at_ms  INTEGER NOT NULL,
    PRIMARY KEY (approval_id, person)
) STRICT, WITHOUT ROWID;
