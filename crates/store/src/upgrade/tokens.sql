INSERT INTO tokens (name, write, created_at, expires_at, is_for_tunnels, sha256)
SELECT value ->> 'name', value ->> 'write', value ->> 'created_at', value ->> 'expires_at',
    coalesce(value ->> 'is_for_tunnels', 0), value ->> 'sha256'
FROM json_each(?1, '$.tokens');
