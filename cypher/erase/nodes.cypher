// Removes the nodes that an erasure chose, and whatever was written about their sessions.
CALL () {
  UNWIND $facts AS id MATCH (n:Fact {id: id}) DETACH DELETE n
}
CALL () {
  UNWIND $facts AS id MATCH (n:Use {id: id}) DETACH DELETE n
}
CALL () {
  UNWIND $chunks AS id MATCH (n:Chunk {id: id}) DETACH DELETE n
}
CALL () {
  UNWIND $entities AS id MATCH (n:Entity {id: id}) DETACH DELETE n
}
CALL () {
  UNWIND $sessions AS uid MATCH (n:Session {uid: uid}) DETACH DELETE n
}
CALL () {
  UNWIND $summarised AS uid MATCH (n:Session {uid: uid}) REMOVE n.summary
}
CALL () {
  MATCH (n:Summary {space: $space}) WHERE n.sessionUid IN $summarised DETACH DELETE n
}
CALL () {
  MATCH (n:Rejection {space: $space})
  WHERE n.sessionUid IN $summarised OR n.id IN $rejections
  DETACH DELETE n
}
CALL () {
  MATCH (n:Mark {space: $space}) WHERE n.factId IN $facts DETACH DELETE n
}
CALL () {
  MATCH (n:Alias {space: $space}) WHERE n.id IN $aliases DETACH DELETE n
}
CALL () {
  MATCH (n:Predicate {space: $space}) WHERE n.name IN $predicates DETACH DELETE n
}
