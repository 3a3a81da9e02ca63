-- A record's votes and escalation steps are few, and are read and written with it.
DROP TABLE operator_approval_votes;
ALTER TABLE operator_approvals ADD COLUMN votes_json TEXT NOT NULL DEFAULT 'null';
-- The steps still to come, and when the last one was taken.
ALTER TABLE operator_approvals ADD COLUMN escalations_json TEXT NOT NULL DEFAULT 'null';
ALTER TABLE operator_approvals ADD COLUMN escalated_at_ms INTEGER NOT NULL DEFAULT 0;
-- Counts the changes to a pending record.
ALTER TABLE operator_approvals ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;

-- Deliveries gain the state 'update', and the revision of the approval that their card shows.
CREATE TABLE new_deliveries (
    sequence      INTEGER PRIMARY KEY,
    delivery_id   TEXT NOT NULL UNIQUE,
    approval_id   TEXT REFERENCES operator_approvals (approval_id) ON DELETE CASCADE,
    channel       TEXT NOT NULL,
    account       TEXT NOT NULL,
    route         TEXT NOT NULL,
    shared        INTEGER NOT NULL,
    state         TEXT NOT NULL,
    due_at_ms     INTEGER NOT NULL,
    queued_ms     INTEGER NOT NULL,
    attempts      INTEGER NOT NULL,
    unconfirmed   INTEGER NOT NULL,
    locator_json  TEXT NOT NULL,
    message_key   TEXT NOT NULL,
    partial       INTEGER NOT NULL,
    created_at_ms INTEGER NOT NULL,
    sent_at_ms    INTEGER NOT NULL,
    updated_at_ms INTEGER NOT NULL,
    notice_json           TEXT NOT NULL,
    notice_reviewers_json TEXT NOT NULL,
    notice_deadline_ms    INTEGER NOT NULL,
    revision      INTEGER NOT NULL DEFAULT 0,
    CHECK (CASE WHEN due_at_ms > 0
        THEN state = 'post' OR state = 'remind' OR state = 'finalize' OR state = 'announce' OR state = 'notify' OR state = 'update'
        ELSE state = 'shown' OR state = 'replaced' OR state = 'announced' OR state = 'reminded' OR state = 'dropped' OR state = 'failed' END)
) STRICT;

INSERT INTO new_deliveries SELECT *, 0 FROM operator_approval_deliveries;
DROP TABLE operator_approval_deliveries;
ALTER TABLE new_deliveries RENAME TO operator_approval_deliveries;

CREATE INDEX operator_approval_deliveries_by_approval ON operator_approval_deliveries (approval_id);
CREATE INDEX operator_approval_deliveries_by_due ON operator_approval_deliveries (channel, route, due_at_ms) WHERE due_at_ms > 0;
CREATE INDEX operator_approval_deliveries_by_message ON operator_approval_deliveries (channel, message_key) WHERE message_key <> '';
