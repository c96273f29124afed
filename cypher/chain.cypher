// The chains that lead on from $subject at $validAt, by what was known at $knownAt.
// Each value is the subject of the next step. A chain is followed to its end, or for four steps.
MATCH (a:Edge {space: $space})
WHERE toLower(a.subject) = toLower($subject) AND a.audience = 'team' AND a.value IS NOT NULL
  AND a.validFrom <= $validAt AND $validAt < a.validTo
  AND a.recordedAt <= $knownAt AND $knownAt < a.expiredAt
OPTIONAL MATCH (a)-[:OBJECT]->(:Entity)<-[:SUBJECT]-(b:Edge)
WHERE b.audience = 'team' AND b.value IS NOT NULL AND b.subjectId <> a.subjectId
  AND b.validFrom <= $validAt AND $validAt < b.validTo
  AND b.recordedAt <= $knownAt AND $knownAt < b.expiredAt
OPTIONAL MATCH (b)-[:OBJECT]->(:Entity)<-[:SUBJECT]-(c:Edge)
WHERE c.audience = 'team' AND c.value IS NOT NULL AND NOT c.subjectId IN [a.subjectId, b.subjectId]
  AND c.validFrom <= $validAt AND $validAt < c.validTo
  AND c.recordedAt <= $knownAt AND $knownAt < c.expiredAt
OPTIONAL MATCH (c)-[:OBJECT]->(:Entity)<-[:SUBJECT]-(d:Edge)
WHERE d.audience = 'team' AND d.value IS NOT NULL
  AND NOT d.subjectId IN [a.subjectId, b.subjectId, c.subjectId]
  AND d.validFrom <= $validAt AND $validAt < d.validTo
  AND d.recordedAt <= $knownAt AND $knownAt < d.expiredAt
WITH a.subject AS subject, [e IN [a, b, c, d] WHERE e IS NOT NULL] AS steps
RETURN size(steps) AS hops,
  reduce(text = subject, e IN steps | text + ' -' + e.predicate + '-> ' + e.value) AS chain,
  [e IN steps | e.factId] AS factIds
ORDER BY chain, factIds
