INSERT INTO looks (submission, kind, commit_id)
SELECT value ->> 'number', 'held', value ->> 'tip' FROM json_each(?1, '$.looks') WHERE value ->> 'tip' IS NOT NULL;
