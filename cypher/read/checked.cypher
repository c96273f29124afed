// The facts of a space that carry continuity checks.
MATCH (f:Fact {space: $space})
WHERE f.checks IS NOT NULL
RETURN f.id AS id, f.revision AS revision
