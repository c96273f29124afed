// Removes what one write made and then, following a dependency, made again. Nobody has seen it.
UNWIND $facts AS id
MATCH (f:Fact {id: id})
CALL (f) {
  MATCH (f)-[:ASSERTS]->(e:Edge) WHERE e.recordedAt = e.expiredAt
  DETACH DELETE e
}
CALL (f) {
  MATCH (f)<-[:JUDGES]-(v:Verdict) WHERE v.recordedAt = v.expiredAt
  DETACH DELETE v
}
CALL (f) {
  MATCH (f)<-[u:UPDATES]-(:Fact) WHERE u.recordedAt = u.expiredAt
  DELETE u
}
