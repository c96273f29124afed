// Facts by id, each with what was said about it and what it leans on, as known at $knownAt.
UNWIND $ids AS id
MATCH (f:Fact {id: id})
WHERE f.space = $space AND f.recordedAt <= $knownAt
RETURN f{.*, embedding: null} AS fact,
  [(f)<-[u:UPDATES]-(newer:Fact) WHERE u.recordedAt <= $knownAt AND $knownAt < u.expiredAt
    | [newer.id, u.effect, u.audience]] AS newer,
  [(f)-[u:UPDATES]->(older:Fact) WHERE u.recordedAt <= $knownAt AND $knownAt < u.expiredAt
    | [older.id, u.effect, u.audience]] AS older
