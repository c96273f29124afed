// Facts by id, each with the facts that restate one of its Edges, as known at $knownAt.
UNWIND $ids AS id
MATCH (f:Fact {id: id})
RETURN f{.*, embedding: null} AS fact,
  [(f)<-[:CITES]-(v:Verdict)-[:JUDGES]->(other:Fact)
    WHERE v.outcome = 'restates' AND v.recordedAt <= $knownAt AND $knownAt < v.expiredAt
    | [properties(v), other{.*, embedding: null}]] AS restatements
