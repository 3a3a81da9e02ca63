-- The request that took a record's place after a restart, and the one whose place it took. A record with a
-- successor was never used, and never can be.
ALTER TABLE operator_approvals ADD COLUMN successor_id TEXT NOT NULL DEFAULT ''
    CHECK (successor_id = '' OR terminal_reason = 'gateway-restart' OR status = 'allowed' AND consumed_at_ms = 0);
ALTER TABLE operator_approvals ADD COLUMN predecessor_id TEXT NOT NULL DEFAULT '';

-- A command's spans, packed. If this is empty, any spans are in presentation_json.
ALTER TABLE operator_approvals ADD COLUMN spans BLOB NOT NULL DEFAULT x'';

-- Any mix of history's filters is a few seeks in one of these.
CREATE INDEX operator_approvals_by_outcome ON operator_approvals (kind, status, resolved_at_ms, approval_id) WHERE resolved_at_ms > 0;
CREATE INDEX operator_approvals_by_agent ON operator_approvals (source_agent_id, kind, status, resolved_at_ms, approval_id) WHERE resolved_at_ms > 0;
