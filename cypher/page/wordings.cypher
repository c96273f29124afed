// For the page: the restatements in other words that revisions $first to $last of a space
// recorded, and those whose Verdicts have these $ids. Each names the Edge that it rewords.
CALL () {
  UNWIND range($first, $last) AS number
  MATCH (v:Verdict {space: $space, revision: number}) USING INDEX SEEK v:Verdict(space, revision)
  RETURN v
  UNION ALL
  UNWIND $ids AS id
  MATCH (v:Verdict {id: id}) RETURN v
}
WITH v
WHERE v.wordsFrom IS NOT NULL AND v.audience IN $audiences
MATCH (v)-[:JUDGES]->(f:Fact)
RETURN v.id AS id, v.slot AS slot, v.audience AS audience, v.by AS openedBy,
  toString(v.edgeFrom) AS validFrom, toString(v.wordsFrom) AS wordsFrom,
  toString(v.recordedAt) AS recordedAt, toString(v.expiredAt) AS expiredAt,
  f.id AS factId, f.text AS text
