INSERT INTO approval_kinds VALUES ('question');

-- The sanitized text of each attachment that is longer than its preview, in pieces that are read one at a time.
CREATE TABLE operator_approval_attachments (
    approval_id TEXT NOT NULL REFERENCES operator_approvals (approval_id) ON DELETE CASCADE,
    attachment  INTEGER NOT NULL,
    start_byte  INTEGER NOT NULL,
    -- 0 on the last piece.
    next_byte   INTEGER NOT NULL,
    shown_text  TEXT NOT NULL,
    PRIMARY KEY (approval_id, attachment, start_byte)
) STRICT;
