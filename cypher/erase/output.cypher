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
  UNWIND $slots AS slot MATCH (t:Tail {id: slot})
  UNWIND coalesce(t.stretches, []) + [slot] AS listed MATCH (below:Tail {id: listed})
  UNWIND coalesce(below.stretches, []) + [listed] AS each
  WITH collect(DISTINCT each) AS ids
  UNWIND ids AS id MATCH (n:Tail {id: id}) DETACH DELETE n
}
