-- Copies what version 2 of tasks.sqlite has beyond version 1.

UPDATE main.entries SET is_removed = source.is_removed, is_resolved = source.is_resolved
FROM earlier.entries AS source WHERE source.id = entries.id;

INSERT INTO main.sqlite_sequence SELECT * FROM earlier.sqlite_sequence WHERE name = 'pending_comments';
INSERT INTO main.pending_comments SELECT * FROM earlier.pending_comments;
INSERT INTO main.viewed_files SELECT * FROM earlier.viewed_files;
