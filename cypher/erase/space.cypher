// Removes everything in a space but its Space node, which is the lock, and its tombstones.
MATCH (n:Edge {space: $space}) DETACH DELETE n
UNION ALL
MATCH (n:Verdict {space: $space}) DETACH DELETE n
UNION ALL
MATCH (n:Fact {space: $space}) DETACH DELETE n
UNION ALL
MATCH (n:Chunk {space: $space}) DETACH DELETE n
UNION ALL
MATCH (n:Session {space: $space}) DETACH DELETE n
UNION ALL
MATCH (n:Summary {space: $space}) DETACH DELETE n
UNION ALL
MATCH (n:Entity {space: $space}) DETACH DELETE n
UNION ALL
MATCH (n:Alias {space: $space}) DETACH DELETE n
UNION ALL
MATCH (n:Predicate {space: $space}) DETACH DELETE n
UNION ALL
MATCH (n:Overlay {space: $space}) DETACH DELETE n
UNION ALL
MATCH (n:Tail {space: $space}) DETACH DELETE n
UNION ALL
MATCH (n:Rejection {space: $space}) DETACH DELETE n
UNION ALL
MATCH (n:Mark {space: $space}) DETACH DELETE n
UNION ALL
MATCH (n:Snapshot {space: $space}) DETACH DELETE n
UNION ALL
MATCH (n:Use {space: $space}) DETACH DELETE n
UNION ALL
MATCH (n:Revision {space: $space}) DETACH DELETE n
