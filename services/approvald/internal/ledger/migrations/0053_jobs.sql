CREATE TABLE jobs (
    job_id            TEXT PRIMARY KEY,
    -- '' if it has none.
    job_key           TEXT NOT NULL,
    sealed_definition BLOB NOT NULL,
    enabled           INTEGER NOT NULL,
    revision          TEXT NOT NULL,
    -- Like revision, but pausing leaves it alone. The job's grants are bound to it.
    version           TEXT NOT NULL,
    title             TEXT NOT NULL,
    summary           TEXT NOT NULL,
    created_by        TEXT NOT NULL,
    updated_by        TEXT NOT NULL,
    -- The people who made it, last changed it, and last changed what it does.
    maker             TEXT NOT NULL,
    changer           TEXT NOT NULL,
    task_changer      TEXT NOT NULL,
    created_at_ms     INTEGER NOT NULL,
    updated_at_ms     INTEGER NOT NULL,
    -- No slot up to this time is run again.
    used_slot_ms      INTEGER NOT NULL,
    run_count         INTEGER NOT NULL,
    state_json        TEXT NOT NULL
) STRICT;

CREATE UNIQUE INDEX jobs_by_key ON jobs (job_key) WHERE job_key <> '';

-- Finished runs. They outlive their job.
CREATE TABLE job_runs (
    sequence    INTEGER PRIMARY KEY,
    run_id      TEXT NOT NULL UNIQUE,
    job_id      TEXT NOT NULL,
    -- Counts the runs of one job.
    run_number  INTEGER NOT NULL,
    agent_id    TEXT NOT NULL,
    status      TEXT NOT NULL,
    search_text TEXT NOT NULL,
    ended_at_ms INTEGER NOT NULL,
    run_json    TEXT NOT NULL
) STRICT;

CREATE INDEX job_runs_by_job ON job_runs (job_id, run_number);
CREATE INDEX job_runs_by_end ON job_runs (ended_at_ms);

CREATE TABLE inbox_messages (
    sequence       INTEGER PRIMARY KEY,
    message_id     TEXT NOT NULL UNIQUE,
    agent_id       TEXT NOT NULL,
    created_at_ms  INTEGER NOT NULL,
    sealed_message BLOB NOT NULL
) STRICT;

CREATE INDEX inbox_messages_by_agent ON inbox_messages (agent_id, sequence);
CREATE INDEX inbox_messages_by_age ON inbox_messages (created_at_ms);
