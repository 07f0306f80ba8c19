-- What version 2 of state.sqlite adds.

-- The settings of the sandbox in which a check ran, which are empty if it ran in none. A result from version 1 has null,
-- and holds under any.
ALTER TABLE check_runs ADD COLUMN sandbox TEXT;
-- How a check that failed has ended, and a JSON array of what its sandbox lacked.
ALTER TABLE check_runs ADD COLUMN failure TEXT;
ALTER TABLE check_runs ADD COLUMN lacks TEXT;
