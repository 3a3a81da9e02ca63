-- The index behind a search of history. The package search describes it. All of it is derived from settled approvals.

-- The record's row in search_entries, or zero while it has none.
ALTER TABLE operator_approvals ADD COLUMN search_seq INTEGER NOT NULL DEFAULT 0;
CREATE INDEX operator_approvals_unindexed ON operator_approvals (search_seq, resolved_at_ms, approval_id) WHERE resolved_at_ms > 0 AND search_seq = 0;

CREATE TABLE search_entries (
    seq            INTEGER PRIMARY KEY,
    resolved_at_ms INTEGER NOT NULL,
    approval_id    TEXT NOT NULL,
    labels         TEXT NOT NULL,
    -- Empty if the text is too long to keep twice.
    folded_text    TEXT NOT NULL
) STRICT;

CREATE TRIGGER operator_approvals_prune_search AFTER DELETE ON operator_approvals
BEGIN
    DELETE FROM search_entries WHERE seq = OLD.search_seq;
END;

-- A Bloom filter over the span entries that begin at first_seq.
CREATE TABLE search_filters (
    span      INTEGER NOT NULL,
    first_seq INTEGER NOT NULL,
    oldest_ms INTEGER NOT NULL,
    newest_ms INTEGER NOT NULL,
    pages     INTEGER NOT NULL,
    PRIMARY KEY (span, first_seq)
) STRICT, WITHOUT ROWID;

CREATE TABLE search_filter_pages (
    span      INTEGER NOT NULL,
    first_seq INTEGER NOT NULL,
    page      INTEGER NOT NULL,
    bits      BLOB NOT NULL,
    PRIMARY KEY (span, first_seq, page)
) STRICT, WITHOUT ROWID;

-- The filters of a span cover every entry before end_seq. A span of 1 stands for the entries themselves.
CREATE TABLE search_watermarks (span INTEGER PRIMARY KEY, end_seq INTEGER NOT NULL) STRICT;
