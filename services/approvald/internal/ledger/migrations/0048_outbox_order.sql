-- The queues get a sequence column for their order, and keep the ledger clock apart from the wall clock.

-- One row per card, reminder or notice in one chat. It never holds callback data or any of the request.
CREATE TABLE new_deliveries (
    sequence      INTEGER PRIMARY KEY,
    delivery_id   TEXT NOT NULL UNIQUE,
    -- NULL for a notice.
    approval_id   TEXT REFERENCES operator_approvals (approval_id) ON DELETE CASCADE,
    -- The channel's whole name, and the account part of it.
    channel       TEXT NOT NULL,
    account       TEXT NOT NULL,
    -- The chat.
    route         TEXT NOT NULL,
    shared        INTEGER NOT NULL,
    state         TEXT NOT NULL,
    -- By the ledger clock: when the state's step is to be tried next (0 if it has none), and when the row was queued.
    due_at_ms     INTEGER NOT NULL,
    queued_ms     INTEGER NOT NULL,
    attempts      INTEGER NOT NULL,
    -- The attempts to post that may have reached the chat although no receipt came back.
    unconfirmed   INTEGER NOT NULL,
    locator_json  TEXT NOT NULL,
    message_key   TEXT NOT NULL,
    -- Whether a sent card left out some of its request, and so offered no Allow.
    partial       INTEGER NOT NULL,
    created_at_ms INTEGER NOT NULL,
    sent_at_ms    INTEGER NOT NULL,
    updated_at_ms INTEGER NOT NULL,
    -- A sanitized notice, whom it is for, and from when on it is dropped.
    notice_json           TEXT NOT NULL,
    notice_reviewers_json TEXT NOT NULL,
    notice_deadline_ms    INTEGER NOT NULL,
    CHECK (CASE WHEN due_at_ms > 0
        THEN state = 'post' OR state = 'remind' OR state = 'finalize' OR state = 'announce' OR state = 'notify'
        ELSE state = 'shown' OR state = 'replaced' OR state = 'announced' OR state = 'reminded' OR state = 'dropped' OR state = 'failed' END)
) STRICT;

INSERT INTO new_deliveries
SELECT rowid, delivery_id, approval_id, channel, account, route, shared, state, due_at_ms, created_at_ms, attempts, unconfirmed,
    locator_json, message_key, partial, created_at_ms, sent_at_ms, updated_at_ms, 'null', 'null', 0
FROM operator_approval_deliveries;
DROP TABLE operator_approval_deliveries;
ALTER TABLE new_deliveries RENAME TO operator_approval_deliveries;

CREATE INDEX operator_approval_deliveries_by_approval ON operator_approval_deliveries (approval_id);
CREATE INDEX operator_approval_deliveries_by_due ON operator_approval_deliveries (channel, route, due_at_ms) WHERE due_at_ms > 0;
CREATE INDEX operator_approval_deliveries_by_message ON operator_approval_deliveries (channel, message_key) WHERE message_key <> '';

CREATE TABLE new_node_work (
    sequence      INTEGER PRIMARY KEY,
    node_id       TEXT NOT NULL REFERENCES nodes ON DELETE CASCADE,
    type          TEXT NOT NULL,
    work_id       TEXT NOT NULL,
    priority      TEXT NOT NULL CHECK (priority IN ('normal', 'high')),
    created_at_ms INTEGER NOT NULL,
    expires_at_ms INTEGER NOT NULL,
    UNIQUE (node_id, type)
) STRICT;

INSERT INTO new_node_work SELECT rowid, node_id, type, work_id, priority, created_at_ms, expires_at_ms FROM node_work;
DROP TABLE node_work;
ALTER TABLE new_node_work RENAME TO node_work;

-- Commands that wait for a phone. The key outside the ledger digests the idempotency key and encrypts the parameters.
CREATE TABLE new_node_actions (
    sequence      INTEGER PRIMARY KEY,
    node_id       TEXT NOT NULL REFERENCES nodes ON DELETE CASCADE,
    key_digest    BLOB NOT NULL,
    action_id     TEXT NOT NULL,
    command       TEXT NOT NULL,
    sealed_params BLOB NOT NULL,
    created_at_ms INTEGER NOT NULL,
    expires_at_ms INTEGER NOT NULL,
    UNIQUE (node_id, key_digest)
) STRICT;

INSERT INTO new_node_actions
SELECT rowid, node_id, key_digest, action_id, command, sealed_params, created_at_ms, created_at_ms + 10 * 60 * 1000 FROM node_actions;
DROP TABLE node_actions;
ALTER TABLE new_node_actions RENAME TO node_actions;
