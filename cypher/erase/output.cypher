// Removes all the output of some slots, across all system time, so that it can be replayed.
CALL () {
  UNWIND $facts AS id MATCH (f:Fact {id: id}) MATCH (f)-[:ASSERTS]->(e:Edge) DETACH DELETE e
}
CALL () {
  UNWIND $facts AS id MATCH (f:Fact {id: id}) MATCH (f)<-[:JUDGES]-(v:Verdict) DETACH DELETE v
}
CALL () {
  UNWIND $facts AS id MATCH (f:Fact {id: id}) MATCH (f)<-[u:UPDATES]-(:Fact) DELETE u
}
CALL () {
  UNWIND $slots AS slot MATCH (n:Overlay {slot: slot}) DETACH DELETE n
}
CALL () {
  UNWIND $slots AS slot MATCH (n:Tail {id: slot}) DETACH DELETE n
}
