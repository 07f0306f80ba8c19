-- From version 1 of tasks.sqlite to version 2. A later version is a file of its own; this one never changes.

-- `is_removed`: the comment is on lines that the task removes, which were quoted from before its work.
ALTER TABLE entries ADD COLUMN is_removed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE entries ADD COLUMN is_resolved INTEGER NOT NULL DEFAULT 0;

-- The owner's comments that have not been sent. Their ids are never used again, since a page may still name one.
CREATE TABLE pending_comments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task INTEGER NOT NULL REFERENCES tasks,
    at TEXT NOT NULL,
    text TEXT NOT NULL,
    reply_to INTEGER REFERENCES entries,
    commit_id TEXT,
    path TEXT,
    first_line INTEGER,
    last_line INTEGER,
    quote TEXT,
    is_removed INTEGER NOT NULL
) STRICT;

-- `change` is a file's path, with the mode and the blob of each side.
CREATE TABLE viewed_files (
    task INTEGER NOT NULL REFERENCES tasks,
    change TEXT NOT NULL,
    PRIMARY KEY (task, change)
) STRICT;
