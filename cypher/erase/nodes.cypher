// Removes the nodes that an erasure chose, and whatever was written about their sessions.
UNWIND $facts AS id MATCH (n:Fact {id: id}) DETACH DELETE n
UNION ALL
UNWIND $facts AS id MATCH (n:Use {id: id}) DETACH DELETE n
UNION ALL
UNWIND $chunks AS id MATCH (n:Chunk {id: id}) DETACH DELETE n
UNION ALL
UNWIND $entities AS id MATCH (n:Entity {id: id}) DETACH DELETE n
UNION ALL
UNWIND $sessions AS uid MATCH (n:Session {uid: uid}) DETACH DELETE n
UNION ALL
UNWIND $summarised AS uid MATCH (n:Session {uid: uid}) REMOVE n.summary
UNION ALL
MATCH (n:Summary {space: $space}) WHERE n.sessionUid IN $summarised DETACH DELETE n
UNION ALL
MATCH (n:Rejection {space: $space})
WHERE n.sessionUid IN $summarised OR n.id IN $rejections
DETACH DELETE n
UNION ALL
MATCH (n:Mark {space: $space}) WHERE n.factId IN $facts DETACH DELETE n
UNION ALL
MATCH (n:Alias {space: $space}) WHERE n.id IN $aliases DETACH DELETE n
UNION ALL
MATCH (n:Predicate {space: $space}) WHERE n.name IN $predicates DETACH DELETE n
