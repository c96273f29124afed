// The facts of a space that stand corrected or retracted at $knownAt, for any audience.
MATCH (v:Verdict {space: $space})
WHERE v.outcome IN ['corrected', 'retracted']
  AND v.recordedAt <= $knownAt AND $knownAt < v.expiredAt
RETURN v.factId AS id
