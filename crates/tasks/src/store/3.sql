-- From version 2 of tasks.sqlite to version 3. A later version is a file of its own; this one never changes.
-- A set of commits is their ids, joined by dots.

-- `starts`: the commits of its base that the task was last seen to build on.
-- `is_pending`: `task add` has begun to make it, and it isn't current until its branch exists.
ALTER TABLE tasks ADD COLUMN starts TEXT NOT NULL DEFAULT '';
ALTER TABLE tasks ADD COLUMN is_pending INTEGER NOT NULL DEFAULT 0;
CREATE INDEX pending_tasks ON tasks (id) WHERE is_pending;
DROP INDEX assigned_bases;
CREATE INDEX bases ON tasks (base) WHERE is_current;

-- `base_tip`: where the task's base was when the submission came.
ALTER TABLE entries ADD COLUMN base_tip TEXT;

-- A look is at a tip, forked from `forks`, for `base`. `kind` may also be part.
ALTER TABLE looks ADD COLUMN forks TEXT NOT NULL DEFAULT '';
ALTER TABLE looks ADD COLUMN base TEXT;

-- The cache has the last fork that was seen, which is the best that is known of both.
CREATE TEMPORARY TABLE last_seen AS
    SELECT tasks.id AS task, tasks.base, json ->> 'tip' AS tip, json ->> 'fork' AS fork, json ->> 'squash' AS squash
    FROM tasks JOIN comparisons USING (branch)
    WHERE is_current AND json_valid(json) AND json ->> 'fork' IS NOT NULL;
UPDATE tasks SET starts = fork FROM last_seen WHERE task = id AND squash IS NULL AND merged_tip IS NULL;
UPDATE looks SET forks = fork, base = last_seen.base FROM last_seen
    WHERE last_seen.task = looks.task AND tip = commit_id;
DROP TABLE last_seen;
DELETE FROM comparisons;

-- The id of a run is never used again, since a check may outlast its task.
ALTER TABLE check_runs RENAME TO old_check_runs;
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
INSERT INTO check_runs SELECT * FROM old_check_runs;
DROP TABLE old_check_runs;
CREATE INDEX check_runs_of_task ON check_runs (task);
