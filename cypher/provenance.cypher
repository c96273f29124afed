// Who said $factId and when, with its passage; then the same for all that it was derived from.
MATCH (f:Fact {id: $factId})
WHERE f.space = $space
MATCH path = (f)-[:DERIVES*0..]->(g:Fact)
WITH g, min(length(path)) AS depth
OPTIONAL MATCH (g)-[:EXTRACTED_FROM]->(c:Chunk)
RETURN depth, g.text AS text, g.author AS author, c.sessionId AS sessionId, c.speaker AS speaker,
  c.text AS source, g.documentDate AS documentDate, g.recordedAt AS recordedAt, g.id AS factId
ORDER BY depth, documentDate
