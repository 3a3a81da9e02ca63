-- Whether a sent card left out some of its request, and so offered no Allow.
ALTER TABLE operator_approval_deliveries ADD COLUMN partial INTEGER NOT NULL DEFAULT 0;
