// The facts that stand corrected or retracted at $knownAt, for any audience, by a fact that was
// said or recorded after the key $from and up to $to.
MATCH (f:Fact) WHERE f.strikeKey > $from AND f.strikeKey <= $to
MATCH (f)<-[:CITES]-(v:Verdict)
WHERE v.outcome IN ['corrected', 'retracted']
  AND v.recordedAt <= $knownAt AND $knownAt < v.expiredAt
RETURN v.factId AS id
