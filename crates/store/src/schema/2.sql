-- What version 2 of state.sqlite adds.

-- The settings of the sandbox in which a check ran, which are empty if it ran in none. A result from version 1 has null,
-- and holds under any.
ALTER TABLE check_runs ADD COLUMN sandbox TEXT;
-- How a check that failed has ended, and a JSON array of what its sandbox lacked.
ALTER TABLE check_runs ADD COLUMN failure TEXT;
ALTER TABLE check_runs ADD COLUMN lacks TEXT;

-- A task's run, as three JSON values: what the owner asked for, how it stands, and what its agent has been told.
-- `is_stopped`: it has ended on purpose, or has been asked to.
CREATE TABLE runs (
    task INTEGER PRIMARY KEY REFERENCES tasks,
    is_stopped INTEGER NOT NULL,
    plan TEXT NOT NULL,
    status TEXT NOT NULL,
    memory TEXT NOT NULL
) STRICT;

-- The newest of what a run's agent has said and done. `number` counts from 1 in each task.
CREATE TABLE run_actions (
    task INTEGER NOT NULL REFERENCES tasks,
    number INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (task, number)
) STRICT;
CREATE INDEX run_actions_by_kind ON run_actions (task, kind, number);

-- How `connect` last reached a task's sandbox, as JSON.
CREATE TABLE connections (task INTEGER PRIMARY KEY REFERENCES tasks, is_stopped INTEGER NOT NULL, plan TEXT NOT NULL) STRICT;

-- What to tell an agent that comes with the token of a pruned task.
CREATE TABLE farewells (sha256 TEXT PRIMARY KEY, text TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- `after_task`: the task that it comes after. `former_parents`: a JSON array of those that it came after before.
-- `told_of_parent` stands for the last news of its parent that its conversation has.
ALTER TABLE tasks ADD COLUMN after_task INTEGER;
ALTER TABLE tasks ADD COLUMN former_parents TEXT;
ALTER TABLE tasks ADD COLUMN told_of_parent TEXT;
CREATE INDEX tasks_by_parent ON tasks (after_task) WHERE after_task IS NOT NULL;
-- The owner has given a title to a task that they didn't hand out.
ALTER TABLE tasks ADD COLUMN is_retitled INTEGER NOT NULL DEFAULT 0;
-- The last commit that the owner has put on its branch with Git.
ALTER TABLE tasks ADD COLUMN owners_commit TEXT;
-- Where the base was before the task's last merge, and as JSON, how the owner settled that by hand.
ALTER TABLE tasks ADD COLUMN merged_onto TEXT;
ALTER TABLE tasks ADD COLUMN merged_by_hand TEXT;
-- As JSON: the conflict that was last left for the owner, and the task's change as it was when it ended.
ALTER TABLE tasks ADD COLUMN resolution TEXT;
ALTER TABLE tasks ADD COLUMN final_change TEXT;
-- As JSON: a merge that the owner asked for and didn't wait for, if it didn't happen.
ALTER TABLE tasks ADD COLUMN failed_merge TEXT;
