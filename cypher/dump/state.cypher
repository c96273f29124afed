// The nodes of a space that are not found by revision.
MATCH (n:Session {space: $space}) RETURN 'Session' AS label, properties(n) AS node
UNION ALL
MATCH (n:Entity {space: $space}) RETURN 'Entity' AS label, properties(n) AS node
UNION ALL
MATCH (n:Alias {space: $space}) RETURN 'Alias' AS label, properties(n) AS node
UNION ALL
MATCH (n:Predicate {space: $space}) RETURN 'Predicate' AS label, properties(n) AS node
UNION ALL
MATCH (n:Rejection {space: $space}) RETURN 'Rejection' AS label, properties(n) AS node
UNION ALL
MATCH (n:Snapshot {space: $space}) RETURN 'Snapshot' AS label, properties(n) AS node
UNION ALL
MATCH (n:Tombstone {space: $space}) RETURN 'Tombstone' AS label, properties(n) AS node
UNION ALL
MATCH (n:Use {space: $space}) RETURN 'Use' AS label, properties(n) AS node
