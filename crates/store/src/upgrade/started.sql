INSERT INTO share_starts SELECT key, value FROM json_each(?1, '$.shares');
