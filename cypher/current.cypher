// What holds now, by everything known now.
MATCH (e:Edge {space: $space})
WHERE e.audience = 'team'
  AND e.validFrom <= datetime() AND datetime() < e.validTo
  AND e.expiredAt = datetime('9999-12-31T00:00:00Z')
MATCH (e)<-[:ASSERTS]-(opener:Fact)
// The fact that opened the Edge words it, unless it has been restated in other words.
OPTIONAL MATCH (opener)<-[:CITES]-(v:Verdict)-[:JUDGES]->(restatement:Fact)
WHERE v.audience = 'team' AND v.edgeFrom = e.validFrom AND v.wordsFrom <= datetime()
  AND v.expiredAt = datetime('9999-12-31T00:00:00Z')
WITH e, opener, restatement ORDER BY v.wordsFrom DESC
WITH e, opener, collect(restatement) AS restatements
WITH e, head(restatements + [opener]) AS f
RETURN e.subject AS subject, e.predicate AS predicate, e.value AS value, f.text AS text,
  e.validFrom AS validFrom, f.id AS factId
ORDER BY subject, predicate, validFrom
