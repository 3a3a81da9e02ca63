-- For a statement that fires a trigger or changes a foreign key, SQLite first copies every page that it touches.

-- The store's insertApproval keeps ids and refs apart.
DROP TRIGGER operator_approvals_keep_ids_and_refs_apart;

-- This is SQLite's way to drop a foreign key without copying the table: https://sqlite.org/lang_altertable.html#otheralter
PRAGMA writable_schema = ON;
UPDATE sqlite_schema SET sql = replace(sql, 'FOREIGN KEY (status, decision, terminal_reason) REFERENCES approval_outcomes,', '')
WHERE name = 'operator_approvals';
PRAGMA writable_schema = RESET;
DROP TABLE approval_outcomes;

-- To add an outcome, drop this constraint and add it again.
ALTER TABLE operator_approvals ADD CONSTRAINT known_outcome CHECK (CASE status
    WHEN 'pending' THEN decision = '' AND terminal_reason = ''
    WHEN 'allowed' THEN decision IN ('allow-once', 'allow-always') AND terminal_reason = 'user'
        OR decision = 'allow-once' AND terminal_reason IN ('grant', 'rule')
    WHEN 'denied' THEN decision = 'deny' AND terminal_reason IN ('user', 'malformed-verdict', 'no-route', 'rule')
    WHEN 'expired' THEN decision = '' AND terminal_reason = 'timeout'
    WHEN 'cancelled' THEN decision = '' AND terminal_reason IN ('run-aborted', 'gateway-restart')
    ELSE FALSE END);

DROP INDEX operator_approvals_by_agent;
CREATE INDEX operator_approvals_by_agent ON operator_approvals (source_agent_id, kind, status, resolved_at_ms, approval_id)
    WHERE resolved_at_ms > 0 AND source_agent_id <> '';
