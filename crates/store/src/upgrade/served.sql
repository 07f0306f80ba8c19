INSERT INTO served_commits SELECT 'tip', key, value FROM json_each(?1, '$.tips');

INSERT INTO served_commits SELECT 'boundary', key, value FROM json_each(?1, '$.boundaries');

-- What was served without being searched for secrets can't be kept from agents any more.
INSERT INTO served_commits
SELECT iif(key IN (SELECT key FROM json_each(?1, '$.boundaries')), 'clear_from_tip', 'clear_with_history'), key, value
FROM json_each(?1, '$.tips');

INSERT INTO rewound_commits
SELECT branches.key, commits.value FROM json_each(?1, '$.rewound') AS branches, json_each(branches.value) AS commits;
