// What held at $validAt, by what was known at $knownAt.
// Both must be UTC datetimes: a date or a string matches nothing, and raises no error.
MATCH (e:Edge {space: $space})
WHERE e.audience = 'team'
  AND e.validFrom <= $validAt AND $validAt < e.validTo
  AND e.recordedAt <= $knownAt AND $knownAt < e.expiredAt
MATCH (e)<-[:ASSERTS]-(opener:Fact)
// The fact that opened the Edge words it, unless it has been restated in other words.
OPTIONAL MATCH (opener)<-[:CITES]-(v:Verdict)-[:JUDGES]->(restatement:Fact)
WHERE v.audience = 'team' AND v.edgeFrom = e.validFrom AND v.wordsFrom <= $validAt
  AND v.recordedAt <= $knownAt AND $knownAt < v.expiredAt
WITH e, opener, restatement ORDER BY v.wordsFrom DESC
WITH e, opener, collect(restatement) AS restatements
WITH e, head(restatements + [opener]) AS f
RETURN e.subject AS subject, e.predicate AS predicate, e.value AS value, f.text AS text,
  e.validFrom AS validFrom, e.validTo AS validTo, f.id AS factId
ORDER BY subject, predicate, validFrom
