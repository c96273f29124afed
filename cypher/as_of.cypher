// What held at $validAt, by what was known at $knownAt.
// Both must be UTC datetimes: a date or a string matches nothing, and raises no error.
MATCH (e:Edge {space: $space})
WHERE e.audience = 'team'
  AND e.validFrom <= $validAt AND $validAt < e.validTo
  AND e.recordedAt <= $knownAt AND $knownAt < e.expiredAt
MATCH (e)<-[:ASSERTS]-(f:Fact)
RETURN e.subject AS subject, e.predicate AS predicate, e.value AS value, f.text AS text,
  e.validFrom AS validFrom, e.validTo AS validTo, f.id AS factId
ORDER BY subject, predicate, validFrom
