-- The latest start of approvald. The fingerprint tells whether the key on disk belongs to this ledger.
CREATE TABLE runtime_epochs (
    epoch           INTEGER PRIMARY KEY AUTOINCREMENT,
    started_at_ms   INTEGER NOT NULL,
    key_fingerprint BLOB NOT NULL
) STRICT;

-- Text and times that are not set are '' and 0.
CREATE TABLE operator_approvals (
    approval_id         TEXT NOT NULL UNIQUE,
    resolution_ref      TEXT NOT NULL UNIQUE,
    kind                TEXT NOT NULL CHECK (kind = 'exec' OR kind = 'plugin' OR kind = 'system-agent'),
    status              TEXT NOT NULL,
    -- Keyed, so that a retry is recognized without the request being kept.
    request_digest      BLOB NOT NULL,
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
    runtime_epoch       INTEGER NOT NULL,
    created_at_ms       INTEGER NOT NULL,
    expires_at_ms       INTEGER NOT NULL,
    updated_at_ms       INTEGER NOT NULL,
    decision            TEXT NOT NULL DEFAULT '',
    note                TEXT NOT NULL DEFAULT '',
    terminal_reason     TEXT NOT NULL DEFAULT '',
    resolved_at_ms      INTEGER NOT NULL DEFAULT 0,
    resolver_kind       TEXT NOT NULL DEFAULT '',
    resolver_id         TEXT NOT NULL DEFAULT '',
    resolver_name       TEXT NOT NULL DEFAULT '',
    resolver_surface    TEXT NOT NULL DEFAULT '',
    grant_id            TEXT NOT NULL DEFAULT '',
    consumed_at_ms      INTEGER NOT NULL DEFAULT 0,
    consumed_by         TEXT NOT NULL DEFAULT '',
    -- Last, so that reading the columns above never has to walk a long text's overflow pages.
    presentation_json   TEXT NOT NULL,
    -- OR instead of IN, for which SQLite would build a temporary table at every write.
    CHECK (CASE status
        WHEN 'pending' THEN decision = '' AND terminal_reason = '' AND resolved_at_ms = 0
        WHEN 'allowed' THEN (decision = 'allow-once' OR decision = 'allow-always')
            AND (terminal_reason = 'user' OR terminal_reason = 'grant') AND resolved_at_ms < expires_at_ms
        WHEN 'denied' THEN decision = 'deny'
            AND (terminal_reason = 'user' OR terminal_reason = 'malformed-verdict' OR terminal_reason = 'no-route')
        WHEN 'expired' THEN decision = '' AND terminal_reason = 'timeout'
        WHEN 'cancelled' THEN decision = '' AND (terminal_reason = 'run-aborted' OR terminal_reason = 'gateway-restart')
        ELSE 0 END),
    CHECK (consumed_at_ms = 0 OR status = 'allowed')
) STRICT;

-- Partial, so that each row is in only the indexes that can be asked for it.
CREATE INDEX operator_approvals_by_expiry ON operator_approvals (status, expires_at_ms) WHERE resolved_at_ms = 0;
CREATE INDEX operator_approvals_by_session ON operator_approvals (source_session_key, created_at_ms DESC) WHERE source_session_key <> '';
CREATE INDEX operator_approvals_by_resolution ON operator_approvals (resolved_at_ms, approval_id) WHERE resolved_at_ms > 0;

-- A verdict may name either an id or a ref, so no text may be both.
CREATE TRIGGER operator_approvals_keep_ids_and_refs_apart BEFORE INSERT ON operator_approvals
WHEN EXISTS (SELECT 1 FROM operator_approvals WHERE approval_id = NEW.resolution_ref)
    OR EXISTS (SELECT 1 FROM operator_approvals WHERE resolution_ref = NEW.approval_id)
BEGIN
    SELECT RAISE(IGNORE);
END;

-- Who, beside admins, may see each settled approval. It makes a page of history cost the same
-- however few of the records a reviewer may see.
CREATE TABLE operator_approval_viewers (
    viewer         TEXT NOT NULL,
    resolved_at_ms INTEGER NOT NULL,
    approval_id    TEXT NOT NULL,
    PRIMARY KEY (viewer, resolved_at_ms, approval_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE session_owners (
    session_key   TEXT PRIMARY KEY,
    controller    TEXT NOT NULL,
    requester     TEXT NOT NULL,
    parent        TEXT NOT NULL,
    spawned_by    TEXT NOT NULL,
    updated_at_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX session_owners_by_age ON session_owners (updated_at_ms);
