-- Version 1 of state.sqlite. A later version is a file of its own; this one never changes.
-- Times are RFC 3339, commits and trees are full ids, and a set of commits is their ids, joined by dots.

-- The gate.

-- It has one row. By `id`, a clone in a sandbox recognises the repository. `home` is the folder in which the tokens were
-- last used, and `home_id` tells that folder's database from a later one there. `needs_recovery`: this database has
-- replaced one that was lost, and the gate has yet to make up for that.
CREATE TABLE repository (id TEXT, home TEXT, home_id TEXT, needs_recovery INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO repository DEFAULT VALUES;

-- `write` is a JSON array of patterns, or null for whatever the share allows.
CREATE TABLE tokens (
    name TEXT NOT NULL,
    write TEXT,
    created_at TEXT NOT NULL,
    expires_at TEXT,
    is_for_tunnels INTEGER NOT NULL,
    sha256 TEXT NOT NULL
) STRICT;

-- The branches whose history a task has, joined by spaces: its base, and then any earlier ones. They go by the name of
-- the task's branch, so that they can follow a rename.
CREATE TABLE task_bases (branch TEXT PRIMARY KEY, bases TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- `kind` is tip, boundary, clear_with_history or clear_from_tip. These three tables hold the fields of `Served`.
CREATE TABLE served_commits (
    kind TEXT NOT NULL,
    branch TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    PRIMARY KEY (kind, branch)
) STRICT, WITHOUT ROWID;
CREATE TABLE rewound_commits (
    branch TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    PRIMARY KEY (branch, commit_id)
) STRICT, WITHOUT ROWID;
CREATE TABLE allowed_secrets (digest TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- How each kind of share was last started. `json` is null if that was lost with an earlier database.
CREATE TABLE share_starts (kind TEXT PRIMARY KEY, json TEXT) STRICT, WITHOUT ROWID;

-- The branches of the relays that `postern install` has set up, which may never have been started.
CREATE TABLE installed_relays (branch TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- What the owner has looked at: a tip, forked from `forks`, for `base`. A look is at a task, and its `kind` is whole, held,
-- summary, submission or part. Or it is at a held submission by itself, and then holds for any forks if it has none.
CREATE TABLE looks (
    id INTEGER PRIMARY KEY,
    task INTEGER REFERENCES tasks,
    submission INTEGER,
    kind TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    forks TEXT,
    base TEXT
) STRICT;
CREATE INDEX looks_of_task ON looks (task);

-- The journal's projection, which is made again whenever it doesn't match the journal.

-- How much of the journal the next two tables cover. It has one row.
CREATE TABLE projected_journal (length INTEGER NOT NULL, ending TEXT NOT NULL, ends_in_intent INTEGER NOT NULL) STRICT;
INSERT INTO projected_journal VALUES (0, '', 0);

-- Each state that a submission has entered, in order. `line_end` is the offset at which its line of the journal ends.
CREATE TABLE submission_states (
    id INTEGER PRIMARY KEY,
    line_end INTEGER NOT NULL,
    number INTEGER NOT NULL,
    is_latest INTEGER NOT NULL,
    is_waiting INTEGER NOT NULL,
    json TEXT NOT NULL
) STRICT;
CREATE INDEX states_by_line ON submission_states (line_end);
CREATE UNIQUE INDEX latest_states ON submission_states (number) WHERE is_latest;
CREATE INDEX waiting_states ON submission_states (number) WHERE is_waiting;

-- The branches on which a submission has landed.
CREATE TABLE written_branches (branch TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Tasks.

-- Most columns are the fields of a task's record. When a name is used again, the earlier task stops being current.
-- `is_pending`: `task add` has begun to make it, and it isn't current until its branch exists.
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    branch TEXT NOT NULL,
    is_current INTEGER NOT NULL DEFAULT 1,
    is_pending INTEGER NOT NULL DEFAULT 0,
    title TEXT,
    body TEXT NOT NULL DEFAULT '',
    issue_name TEXT,
    issue_text TEXT,
    base TEXT,
    starts TEXT NOT NULL DEFAULT '',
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
CREATE INDEX pending_tasks ON tasks (id) WHERE is_pending;
CREATE INDEX tasks_by_base ON tasks (base) WHERE is_current;

-- The conversations. `agent` is null for the owner. `is_removed`: the comment is on lines that the task removes, which
-- were quoted from before its work. `base_tip`: where the task's base was when the submission came.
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
    quote TEXT,
    is_removed INTEGER NOT NULL DEFAULT 0,
    is_resolved INTEGER NOT NULL DEFAULT 0,
    base_tip TEXT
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
) STRICT, WITHOUT ROWID;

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
) STRICT, WITHOUT ROWID;

-- `tree` was tested: the merge of `base` and `tip`. `has_passed` is null until a run has ended, and `folder` is the
-- throwaway folder of one that has begun. An id is never used again, since a check may outlast its task.
CREATE TABLE check_runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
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

-- A cache: how each branch last compared with its base, as JSON. One that can't be read is made again.
CREATE TABLE comparisons (branch TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;
