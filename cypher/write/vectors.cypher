// Gives vectors to facts and passages that were stored without them, or under another embedder.
UNWIND $rows AS row
CALL (row) {
  MATCH (n:Fact {id: row.id}) SET n.embedding = row.embedding, n.embeddedBy = $embedder
}
CALL (row) {
  MATCH (n:Chunk {id: row.id}) SET n.embedding = row.embedding, n.embeddedBy = $embedder
}
