-- A push service takes messages for an endpoint only under the VAPID key, which is not in the ledger.
-- The scopes are those of the connection that subscribed, as words between spaces.
CREATE TABLE push_subscriptions (
    device_id TEXT PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
    endpoint  TEXT NOT NULL,
    p256dh    BLOB NOT NULL,
    auth      BLOB NOT NULL,
    scopes    TEXT NOT NULL
) STRICT;
