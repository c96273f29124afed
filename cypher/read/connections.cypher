// The Edges that hold at $validAt, as known at $knownAt, of the facts that name these entities or
// values in any role. It returns only what a walk needs, so that a hub is cheap to cross.
CALL () {
  UNWIND $ids AS id
  MATCH (:Entity {id: id})<-[:MENTIONS]-(f:Fact) RETURN f
  UNION ALL
  UNWIND $ids AS id
  MATCH (f:Fact {valueId: id}) RETURN f
}
MATCH (f)-[:ASSERTS]->(e:Edge)
WHERE e.recordedAt <= $knownAt AND $knownAt < e.expiredAt
  AND e.validFrom <= $validAt AND $validAt < e.validTo
RETURN f.id AS factId, f.heard AS heard, f.position AS position, e.slot AS slot,
  e.audience AS audience, e.subjectId AS subject, e.value AS valueName,
  CASE WHEN e.value IS NOT NULL THEN coalesce(e.objectId, e.valueId) END AS value,
  CASE WHEN e.predicate IS NULL OR e.value IS NULL THEN f.entityIds END AS mentions
