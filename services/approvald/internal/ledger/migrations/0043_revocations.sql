-- Which file of revocations this ledger follows, and how much of it has been applied.
CREATE TABLE revocation_log (
    singleton     INTEGER PRIMARY KEY CHECK (singleton = 1),
    log_id        TEXT NOT NULL,
    applied_bytes INTEGER NOT NULL,
    -- When the ledger was found without that file. Zero once an admin has confirmed who has access.
    held_since_ms INTEGER NOT NULL
) STRICT;

-- The latest reading of the clocks, by which a start notices that the wall clock has been set back.
CREATE TABLE clock_reading (
    singleton INTEGER PRIMARY KEY CHECK (singleton = 1),
    wall_ms   INTEGER NOT NULL,
    boot_id   TEXT NOT NULL,
    uptime_ns INTEGER NOT NULL,
    -- The ledger clock at that moment.
    clock_ms  INTEGER NOT NULL
) STRICT;
