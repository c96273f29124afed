// Removes everything in a space but its Space node, which is the lock, and its tombstones.
CALL () { MATCH (n:Edge {space: $space}) DETACH DELETE n }
CALL () { MATCH (n:Verdict {space: $space}) DETACH DELETE n }
CALL () { MATCH (n:Fact {space: $space}) DETACH DELETE n }
CALL () { MATCH (n:Chunk {space: $space}) DETACH DELETE n }
CALL () { MATCH (n:Session {space: $space}) DETACH DELETE n }
CALL () { MATCH (n:Summary {space: $space}) DETACH DELETE n }
CALL () { MATCH (n:Entity {space: $space}) DETACH DELETE n }
CALL () { MATCH (n:Alias {space: $space}) DETACH DELETE n }
CALL () { MATCH (n:Predicate {space: $space}) DETACH DELETE n }
CALL () { MATCH (n:Overlay {space: $space}) DETACH DELETE n }
CALL () { MATCH (n:Tail {space: $space}) DETACH DELETE n }
CALL () { MATCH (n:Rejection {space: $space}) DETACH DELETE n }
CALL () { MATCH (n:Mark {space: $space}) DETACH DELETE n }
CALL () { MATCH (n:Snapshot {space: $space}) DETACH DELETE n }
CALL () { MATCH (n:Use {space: $space}) DETACH DELETE n }
CALL () { MATCH (n:Revision {space: $space}) DETACH DELETE n }
