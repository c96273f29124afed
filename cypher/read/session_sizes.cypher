// A space's sessions, each with how many turns were said by $validAt and recorded by $knownAt, and
// with its metadata as it stood at the last of those.
MATCH (s:Session {space: $space})
MATCH (s)<-[:PART_OF]-(c:Chunk)
WHERE c.documentDate <= $validAt AND c.recordedAt <= $knownAt
WITH s, c ORDER BY c.position, c.part
WITH s, count(DISTINCT c.position) AS turns, collect(c.metadata) AS metadata,
  collect(CASE WHEN c.role <> 'system' THEN c.text END) AS openings
RETURN properties(s) AS session, turns, last(metadata) AS metadata, head(openings) AS opening
