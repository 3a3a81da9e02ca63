-- One row for each change. The line is what an export prints.
CREATE TABLE journal (
    seq       INTEGER PRIMARY KEY,
    latest_ms INTEGER NOT NULL,
    seal      BLOB NOT NULL,
    line      TEXT NOT NULL
) STRICT;

-- Work that falls due at a time of the ledger clock, and must be done even if approvald restarts first.
CREATE TABLE timers (
    kind    TEXT NOT NULL,
    subject TEXT NOT NULL,
    due_ms  INTEGER NOT NULL,
    PRIMARY KEY (kind, subject)
) STRICT, WITHOUT ROWID;

-- Every field and enum value that the newest approvald to open this ledger can store. An older one refuses the ledger.
CREATE TABLE stored_fields (name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
