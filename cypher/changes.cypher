// The beliefs that were recorded or expired after $from and up to $to, in system time.
MATCH (e:Edge {space: $space})
WHERE e.audience = 'team'
UNWIND ['expired', 'recorded'] AS change
WITH e, change, CASE change WHEN 'expired' THEN e.expiredAt ELSE e.recordedAt END AS changedAt
WHERE $from < changedAt AND changedAt <= $to
MATCH (e)<-[:ASSERTS]-(f:Fact)
RETURN changedAt, change, f.text AS text, e.validFrom AS validFrom, e.validTo AS validTo,
  f.id AS factId
ORDER BY changedAt, change, validFrom
