// Facts by id, each with its Verdicts, its UPDATES links and the Edges that it opened or restates,
// as known at $knownAt.
UNWIND $ids AS id
MATCH (f:Fact {id: id})
WHERE f.space = $space AND f.recordedAt <= $knownAt
RETURN f{.*, embedding: null} AS fact,
  [(f)-[:ASSERTS]->(e:Edge) WHERE e.recordedAt <= $knownAt AND $knownAt < e.expiredAt
    | properties(e)] AS opened,
  [(f)<-[:JUDGES]-(v:Verdict)-[:CITES]->(:Fact)-[:ASSERTS]->(e:Edge)
    WHERE v.recordedAt <= $knownAt AND $knownAt < v.expiredAt
      AND e.recordedAt <= $knownAt AND $knownAt < e.expiredAt
      AND e.validFrom = v.edgeFrom AND e.audience = v.audience
    | properties(e)] AS restated,
  [(f)<-[:JUDGES]-(v:Verdict) WHERE v.recordedAt <= $knownAt AND $knownAt < v.expiredAt
    | properties(v)] AS verdicts,
  [(f)<-[u:UPDATES]-(newer:Fact) WHERE u.recordedAt <= $knownAt AND $knownAt < u.expiredAt
    | [newer.id, u.audience]] AS newer,
  [(f)-[u:UPDATES]->(older:Fact) WHERE u.recordedAt <= $knownAt AND $knownAt < u.expiredAt
    | [older.id, u.audience]] AS older
