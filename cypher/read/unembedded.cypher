// The facts and passages of some revisions that have no vector from this embedder.
UNWIND range($first, $last) AS number
MATCH (n:Fact {space: $space, revision: number}) USING INDEX SEEK n:Fact(space, revision)
WHERE coalesce(n.embeddedBy, '') <> $embedder AND (n.action = 'assert' OR n.targetId IS NULL)
RETURN n.id AS id, n.text AS text, null AS role,
  n.sessionId AS sessionId, n.author AS author, n.visibility AS visibility
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Chunk {space: $space, revision: number}) USING INDEX SEEK n:Chunk(space, revision)
WHERE coalesce(n.embeddedBy, '') <> $embedder
RETURN n.id AS id, n.text AS text, n.role AS role,
  n.sessionId AS sessionId, n.author AS author, n.visibility AS visibility
