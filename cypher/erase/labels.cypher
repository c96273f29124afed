// Sets properties on the nodes that an erasure leaves, such as labels. A null removes the property.
CALL () {
  UNWIND $Fact AS row MATCH (n:Fact {id: row.id}) SET n += row.properties
}
CALL () {
  UNWIND $Chunk AS row MATCH (n:Chunk {id: row.id}) SET n += row.properties
}
CALL () {
  UNWIND $Session AS row MATCH (n:Session {uid: row.id}) SET n += row.properties
}
CALL () {
  UNWIND $Revision AS row MATCH (n:Revision {id: row.id}) SET n += row.properties
}
CALL () {
  UNWIND $Summary AS row
  MATCH (n:Summary {space: $space, revision: row.revision}) WHERE n.id = row.id
  SET n += row.properties
}
CALL () {
  UNWIND $Rejection AS row
  MATCH (n:Rejection {space: $space}) WHERE n.id = row.id
  SET n += row.properties
}
CALL () {
  UNWIND $Snapshot AS row
  MATCH (n:Snapshot {space: $space}) WHERE n.id = row.id
  SET n += row.properties
}
