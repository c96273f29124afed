// Every interval ever believed of $subject and $predicate, up to $knownAt, on both clocks.
// The rows whose expiredAt is after $knownAt are the timeline as it was known then.
MATCH (e:Edge {space: $space})
WHERE e.audience = 'team' AND toLower(e.subject) = toLower($subject) AND e.predicate = $predicate
  AND e.recordedAt <= $knownAt
MATCH (e)<-[:ASSERTS]-(f:Fact)
RETURN e.value AS value, e.validFrom AS validFrom, e.validTo AS validTo,
  e.recordedAt AS recordedAt, e.expiredAt AS expiredAt, f.id AS factId
ORDER BY recordedAt, validFrom
