-- Version 1 of tasks.sqlite. A later version is a file of its own; this one never changes.
-- Times are RFC 3339, and commits and trees are full ids.

-- The columns are the fields of `Record`. When a name is used again, the earlier task stops being current.
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    branch TEXT NOT NULL,
    is_current INTEGER NOT NULL DEFAULT 1,
    title TEXT,
    body TEXT NOT NULL DEFAULT '',
    issue_name TEXT,
    issue_text TEXT,
    base TEXT,
    is_assigned INTEGER NOT NULL DEFAULT 0,
    is_closed INTEGER NOT NULL DEFAULT 0,
    is_pruned INTEGER NOT NULL DEFAULT 0,
    is_merged INTEGER NOT NULL DEFAULT 0,
    agent TEXT,
    active_at TEXT,
    ready TEXT,
    first_commit TEXT,
    work TEXT,
    last_tip TEXT,
    merged_tip TEXT,
    merged_in TEXT,
    merged_at TEXT,
    read_up_to INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX current_tasks ON tasks (branch) WHERE is_current;
CREATE INDEX assigned_bases ON tasks (base) WHERE is_assigned;

-- The conversations. `agent` is null for the owner.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    task INTEGER NOT NULL REFERENCES tasks,
    at TEXT NOT NULL,
    agent TEXT,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    reply_to INTEGER REFERENCES entries,
    submission INTEGER,
    commit_id TEXT,
    path TEXT,
    first_line INTEGER,
    last_line INTEGER,
    quote TEXT
) STRICT;
CREATE INDEX entries_of_task ON entries (task, id);
CREATE INDEX comments ON entries (task, id, agent) WHERE kind = 'comment';
CREATE UNIQUE INDEX journal_entries ON entries (submission, kind, at, commit_id) WHERE submission IS NOT NULL;

-- How much of the journal has become entries. It has one row.
CREATE TABLE journal_position (length INTEGER NOT NULL, ending TEXT NOT NULL) STRICT;
INSERT INTO journal_position VALUES (0, '');

-- The last comment that a push has shown to each agent.
CREATE TABLE shown_in_pushes (
    task INTEGER NOT NULL REFERENCES tasks,
    agent TEXT NOT NULL,
    entry INTEGER NOT NULL,
    PRIMARY KEY (task, agent)
) STRICT;

-- The commits that the owner has looked at. `kind` is whole, held, summary or submission.
CREATE TABLE looks (
    id INTEGER PRIMARY KEY,
    task INTEGER NOT NULL REFERENCES tasks,
    kind TEXT NOT NULL,
    commit_id TEXT NOT NULL
) STRICT;
CREATE INDEX looks_of_task ON looks (task);

-- `tree` was tested: the merge of `base` and `tip`. `has_passed` is null until a run has ended, and `folder` is the
-- throwaway folder of one that has begun.
CREATE TABLE check_runs (
    id INTEGER PRIMARY KEY,
    task INTEGER NOT NULL REFERENCES tasks,
    name TEXT NOT NULL,
    command TEXT NOT NULL,
    tree TEXT NOT NULL,
    base TEXT NOT NULL,
    tip TEXT NOT NULL,
    has_passed INTEGER,
    folder TEXT,
    log TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX check_runs_of_task ON check_runs (task);

-- A cache: each branch's last `Comparison`, as JSON. One that can't be read is made again.
CREATE TABLE comparisons (branch TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;
