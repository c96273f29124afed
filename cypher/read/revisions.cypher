// Revisions $first to $last of a space.
UNWIND range($first, $last) AS number
MATCH (n:Revision {space: $space, revision: number}) USING INDEX SEEK n:Revision(space, revision)
RETURN properties(n) AS node
