-- As for SQLite, whose file gives the reasons.

DROP FUNCTION keep_ids_and_refs_apart CASCADE;
DROP TABLE approval_outcomes CASCADE;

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
