// Writes a revision's relationships. Each parameter is a list of {a, b}: the ids of the two ends.
CALL () {
  UNWIND $PART_OF AS row
  MATCH (a:Chunk {id: row.a}) MATCH (b:Session {uid: row.b})
  CREATE (a)-[:PART_OF]->(b)
}
CALL () {
  UNWIND $EXTRACTED_FROM AS row
  MATCH (a:Fact {id: row.a}) MATCH (b:Chunk {id: row.b})
  CREATE (a)-[:EXTRACTED_FROM]->(b)
}
CALL () {
  UNWIND $MENTIONS AS row
  MATCH (a:Fact {id: row.a}) MATCH (b:Entity {id: row.b})
  CREATE (a)-[:MENTIONS]->(b)
}
CALL () {
  UNWIND $ASSERTS AS row
  MATCH (a:Fact {id: row.a}) MATCH (b:Edge {id: row.b})
  CREATE (a)-[:ASSERTS]->(b)
}
CALL () {
  UNWIND $SUBJECT AS row
  MATCH (a:Edge {id: row.a}) MATCH (b:Entity {id: row.b})
  CREATE (a)-[:SUBJECT]->(b)
}
CALL () {
  UNWIND $OBJECT AS row
  MATCH (a:Edge {id: row.a}) MATCH (b:Entity {id: row.b})
  CREATE (a)-[:OBJECT]->(b)
}
CALL () {
  UNWIND $EXTENDS AS row
  MATCH (a:Fact {id: row.a}) MATCH (b:Fact {id: row.b})
  CREATE (a)-[:EXTENDS]->(b)
}
CALL () {
  UNWIND $DERIVES AS row
  MATCH (a:Fact {id: row.a}) MATCH (b:Fact {id: row.b})
  CREATE (a)-[:DERIVES]->(b)
}
CALL () {
  UNWIND $JUDGES AS row
  MATCH (a:Verdict {id: row.a}) MATCH (b:Fact {id: row.b})
  CREATE (a)-[:JUDGES]->(b)
}
CALL () {
  UNWIND $CITES AS row
  MATCH (a:Verdict {id: row.a}) MATCH (b:Fact {id: row.b})
  CREATE (a)-[:CITES]->(b)
}
CALL () {
  UNWIND $UPDATES AS row
  MATCH (a:Fact {id: row.a}) MATCH (b:Fact {id: row.b})
  CREATE (a)-[u:UPDATES]->(b) SET u = row.properties
}
