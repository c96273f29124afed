// Writes a revision, in one round trip.
// First it ends beliefs in system time: the one edit that an Edge, a Verdict or an UPDATES link gets.
CALL () {
  UNWIND $expiredEdges AS id
  MATCH (e:Edge {id: id})
  SET e.expiredAt = $now
}
CALL () {
  UNWIND $expiredVerdicts AS id
  MATCH (v:Verdict {id: id})
  SET v.expiredAt = $now
}
CALL () {
  UNWIND $expiredLinks AS link
  MATCH (older:Fact {id: link.older})<-[u:UPDATES]-(newer:Fact)
  WHERE newer.id = link.newer AND u.effect = link.effect AND u.audience = link.audience
    AND u.expiredAt > $now
  SET u.expiredAt = $now
}
CALL () {
  UNWIND $droppedTails AS id
  MATCH (t:Tail {id: id})
  DELETE t
}
// Then the nodes. Each parameter is a list of property maps.
FOREACH (row IN $Revision | CREATE (n:Revision) SET n = row)
FOREACH (row IN $Chunk | CREATE (n:Chunk) SET n = row)
FOREACH (row IN $Summary | CREATE (n:Summary) SET n = row)
FOREACH (row IN $Fact | CREATE (n:Fact) SET n = row)
FOREACH (row IN $Edge | CREATE (n:Edge) SET n = row)
FOREACH (row IN $Verdict | CREATE (n:Verdict) SET n = row)
FOREACH (row IN $Alias | CREATE (n:Alias) SET n = row)
FOREACH (row IN $Predicate | CREATE (n:Predicate) SET n = row)
FOREACH (row IN $Overlay | CREATE (n:Overlay) SET n = row)
FOREACH (row IN $Rejection | CREATE (n:Rejection) SET n = row)
FOREACH (row IN $Mark | CREATE (n:Mark) SET n = row)
FOREACH (row IN $Snapshot | CREATE (n:Snapshot) SET n = row)
// These hold current state, and are replaced.
FOREACH (row IN $Space | MERGE (n:Space {id: row.id}) SET n = row)
FOREACH (row IN $Session | MERGE (n:Session {uid: row.uid}) SET n = row)
FOREACH (row IN $Entity | MERGE (n:Entity {id: row.id}) SET n = row)
FOREACH (row IN $Tail | MERGE (n:Tail {id: row.id}) SET n = row)
FOREACH (row IN $Tombstone | MERGE (n:Tombstone {id: row.id}) SET n = row)
FOREACH (row IN $Use | MERGE (n:Use {id: row.id}) SET n = row)
// Then the relationships. Each parameter is a list of the ids of their two ends.
WITH 1 AS done
CALL () {
  UNWIND $PART_OF AS row
  MATCH (a:Chunk {id: row[0]}) MATCH (b:Session {uid: row[1]})
  CREATE (a)-[:PART_OF]->(b)
}
CALL () {
  UNWIND $EXTRACTED_FROM AS row
  MATCH (a:Fact {id: row[0]}) MATCH (b:Chunk {id: row[1]})
  CREATE (a)-[:EXTRACTED_FROM]->(b)
}
CALL () {
  UNWIND $MENTIONS AS row
  MATCH (a:Fact {id: row[0]}) MATCH (b:Entity {id: row[1]})
  CREATE (a)-[:MENTIONS]->(b)
}
CALL () {
  UNWIND $ASSERTS AS row
  MATCH (a:Fact {id: row[0]}) MATCH (b:Edge {id: row[1]})
  CREATE (a)-[:ASSERTS]->(b)
}
CALL () {
  UNWIND $SUBJECT AS row
  MATCH (a:Edge {id: row[0]}) MATCH (b:Entity {id: row[1]})
  CREATE (a)-[:SUBJECT]->(b)
}
CALL () {
  UNWIND $OBJECT AS row
  MATCH (a:Edge {id: row[0]}) MATCH (b:Entity {id: row[1]})
  CREATE (a)-[:OBJECT]->(b)
}
CALL () {
  UNWIND $EXTENDS AS row
  MATCH (a:Fact {id: row[0]}) MATCH (b:Fact {id: row[1]})
  CREATE (a)-[:EXTENDS]->(b)
}
CALL () {
  UNWIND $DERIVES AS row
  MATCH (a:Fact {id: row[0]}) MATCH (b:Fact {id: row[1]})
  CREATE (a)-[:DERIVES]->(b)
}
CALL () {
  UNWIND $JUDGES AS row
  MATCH (a:Verdict {id: row[0]}) MATCH (b:Fact {id: row[1]})
  CREATE (a)-[:JUDGES]->(b)
}
CALL () {
  UNWIND $CITES AS row
  MATCH (a:Verdict {id: row[0]}) MATCH (b:Fact {id: row[1]})
  CREATE (a)-[:CITES]->(b)
}
CALL () {
  UNWIND $UPDATES AS row
  MATCH (a:Fact {id: row[0]}) MATCH (b:Fact {id: row[1]})
  CREATE (a)-[u:UPDATES]->(b) SET u = row[2]
}
