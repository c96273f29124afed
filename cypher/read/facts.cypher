// Facts by id, each with its Verdicts and its UPDATES links, as known at $knownAt.
UNWIND $ids AS id
MATCH (f:Fact {id: id})
WHERE f.space = $space AND f.recordedAt <= $knownAt
RETURN f{.*, embedding: null} AS fact,
  [(f)<-[:JUDGES]-(v:Verdict) WHERE v.recordedAt <= $knownAt AND $knownAt < v.expiredAt
    | properties(v)] AS verdicts,
  [(f)<-[u:UPDATES]-(newer:Fact) WHERE u.recordedAt <= $knownAt AND $knownAt < u.expiredAt
    | [newer.id, u.audience]] AS newer,
  [(f)-[u:UPDATES]->(older:Fact) WHERE u.recordedAt <= $knownAt AND $knownAt < u.expiredAt
    | [older.id, u.audience]] AS older
