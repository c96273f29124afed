// What holds now, by everything known now.
MATCH (e:Edge {space: $space})
WHERE e.audience = 'team'
  AND e.validFrom <= datetime() AND datetime() < e.validTo
  AND e.expiredAt = datetime('9999-12-31T00:00:00Z')
MATCH (e)<-[:ASSERTS]-(f:Fact)
RETURN e.subject AS subject, e.predicate AS predicate, e.value AS value, f.text AS text,
  e.validFrom AS validFrom, f.id AS factId
ORDER BY subject, predicate, validFrom
