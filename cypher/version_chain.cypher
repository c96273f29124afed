// Each step in the chain of versions through $factId, as known at $knownAt: what replaced what.
MATCH (f:Fact {id: $factId})
WHERE f.space = $space
CALL (f) {
  MATCH path = (f)-[:UPDATES*1..]->(:Fact) RETURN relationships(path) AS steps
  UNION ALL
  MATCH path = (f)<-[:UPDATES*1..]-(:Fact) RETURN relationships(path) AS steps
}
WITH steps
WHERE all(u IN steps WHERE u.audience = 'team'
  AND u.recordedAt <= $knownAt AND $knownAt < u.expiredAt)
WITH DISTINCT last(steps) AS u
WITH u, startNode(u) AS newer, endNode(u) AS older
RETURN newer.text AS newerText, u.effect AS effect, older.text AS olderText,
  newer.documentDate AS documentDate, newer.id AS newerId, older.id AS olderId
ORDER BY documentDate
