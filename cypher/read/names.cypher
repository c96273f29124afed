// Behind `entities`: a space's entities and aliases, the reader's private facts, and the entities
// named by the team's facts that were said, or had begun, by $validAt.
MATCH (n:Entity {space: $space})
WHERE n.recordedAt <= $knownAt
RETURN 'Entity' AS label, properties(n) AS node
UNION ALL
MATCH (n:Alias {space: $space})
RETURN 'Alias' AS label, properties(n) AS node
UNION ALL
MATCH (f:Fact {space: $space})
WHERE f.visibility = 'private' AND f.author = $reader AND f.recordedAt <= $knownAt
  AND (f.documentDate <= $validAt OR f.statedFrom <= $validAt)
RETURN 'Fact' AS label, f{.*, embedding: null} AS node
UNION ALL
MATCH (f:Fact {space: $space})
WHERE f.visibility = 'team' AND f.recordedAt <= $knownAt
  AND (f.documentDate <= $validAt OR f.statedFrom <= $validAt)
UNWIND f.entityIds AS id
WITH DISTINCT id
RETURN 'Named' AS label, {id: id} AS node
