-- One row per card or reminder in one chat. It never holds callback data or any of the request.
CREATE TABLE operator_approval_deliveries (
    delivery_id   TEXT NOT NULL UNIQUE,
    approval_id   TEXT NOT NULL REFERENCES operator_approvals (approval_id) ON DELETE CASCADE,
    -- The channel's whole name, and the account part of it.
    channel       TEXT NOT NULL,
    account       TEXT NOT NULL,
    -- The chat.
    route         TEXT NOT NULL,
    shared        INTEGER NOT NULL,
    state         TEXT NOT NULL,
    -- When the state's step is to be tried next. 0 if the state has no step.
    due_at_ms     INTEGER NOT NULL,
    attempts      INTEGER NOT NULL DEFAULT 0,
    -- The attempts to post that may have reached the chat although no receipt came back.
    unconfirmed   INTEGER NOT NULL DEFAULT 0,
    locator_json  TEXT NOT NULL DEFAULT '',
    message_key   TEXT NOT NULL DEFAULT '',
    created_at_ms INTEGER NOT NULL,
    sent_at_ms    INTEGER NOT NULL DEFAULT 0,
    updated_at_ms INTEGER NOT NULL,
    CHECK (CASE WHEN due_at_ms > 0
        THEN state = 'post' OR state = 'remind' OR state = 'finalize' OR state = 'announce'
        ELSE state = 'shown' OR state = 'replaced' OR state = 'announced' OR state = 'reminded' OR state = 'dropped' OR state = 'failed' END)
) STRICT;

CREATE INDEX operator_approval_deliveries_by_approval ON operator_approval_deliveries (approval_id);
CREATE INDEX operator_approval_deliveries_by_due ON operator_approval_deliveries (channel, route, due_at_ms) WHERE due_at_ms > 0;
CREATE INDEX operator_approval_deliveries_by_message ON operator_approval_deliveries (channel, message_key) WHERE message_key <> '';

-- When each channel last had a worker, so that it still counts as a route just after a restart.
CREATE TABLE channel_presence (
    channel    TEXT PRIMARY KEY,
    seen_at_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
