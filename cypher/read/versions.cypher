// Behind `facts` and `history`: the Edges believed at $knownAt that hold at $validAt, or all of
// them if that is null. They are chosen by subject and predicate, by subject, by kind, or by the
// fact that opened them.
CALL () {
  UNWIND $topics AS topic
  MATCH (e:Edge {topicKey: topic}) RETURN e
  UNION ALL
  UNWIND $subjects AS subject
  MATCH (e:Edge {subjectId: subject}) RETURN e
  UNION ALL
  UNWIND $kinds AS kind
  MATCH (e:Edge {space: $space, kind: kind}) RETURN e
  UNION ALL
  UNWIND $openers AS id
  MATCH (:Fact {id: id})-[:ASSERTS]->(e:Edge) RETURN e
}
WITH e
WHERE ($predicate IS NULL OR e.predicate = $predicate)
  AND e.recordedAt <= $knownAt AND $knownAt < e.expiredAt
  AND ($validAt IS NULL OR (e.validFrom <= $validAt AND $validAt < e.validTo))
MATCH (e)<-[:ASSERTS]-(f:Fact)
RETURN f{.*, embedding: null} AS fact, properties(e) AS edge,
  [(f)<-[:CITES]-(v:Verdict)
    WHERE v.wordsFrom IS NOT NULL AND v.recordedAt <= $knownAt AND $knownAt < v.expiredAt
    | properties(v)] AS rewordings
