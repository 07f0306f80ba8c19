-- Copies what version 1 of tasks.sqlite has. Its cache of comparisons is left behind.

INSERT INTO main.tasks (id, branch, is_current, title, body, issue_name, issue_text, base, is_assigned, is_closed,
    is_pruned, is_merged, agent, active_at, ready, first_commit, work, last_tip, merged_tip, merged_in, merged_at,
    read_up_to)
SELECT * FROM earlier.tasks;

INSERT INTO main.task_bases
SELECT branch, base FROM earlier.tasks WHERE is_current AND base IS NOT NULL AND NOT is_pruned;

INSERT INTO main.entries (id, task, at, agent, kind, text, reply_to, submission, commit_id, path, first_line,
    last_line, quote)
SELECT id, task, at, agent, kind, text, reply_to, submission, commit_id, path, first_line, last_line, quote
FROM earlier.entries;

REPLACE INTO main.journal_position (rowid, length, ending) SELECT 1, length, ending FROM earlier.journal_position;
INSERT INTO main.shown_in_pushes SELECT * FROM earlier.shown_in_pushes;
INSERT INTO main.check_runs (id, task, name, command, tree, base, tip, has_passed, folder, log) SELECT * FROM earlier.check_runs;
INSERT INTO main.looks (id, task, kind, commit_id, forks) SELECT id, task, kind, commit_id, '' FROM earlier.looks;

-- That cache has the last fork that was seen, which is the best that is known of what a task builds on and was read from.
CREATE TEMPORARY TABLE last_seen AS
    SELECT tasks.id AS task, tasks.base, json ->> 'tip' AS tip, json ->> 'fork' AS fork, json ->> 'squash' AS squash
    FROM earlier.tasks JOIN earlier.comparisons USING (branch)
    WHERE is_current AND json_valid(json) AND json ->> 'fork' IS NOT NULL;
UPDATE main.tasks SET starts = fork FROM last_seen WHERE task = id AND squash IS NULL AND merged_tip IS NULL;
UPDATE main.looks SET forks = fork, base = last_seen.base FROM last_seen
    WHERE last_seen.task = looks.task AND tip = commit_id;
DROP TABLE last_seen;
