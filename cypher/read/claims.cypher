// The input of the timeline function, with the output last stored for it. Facts are chosen by id,
// by slot, or by slot and value; a fact counts in its own slot and in the slot of its target.
CALL () {
  UNWIND $ids AS id
  MATCH (f:Fact {id: id}) RETURN f
  UNION ALL
  UNWIND $slots AS slot
  MATCH (f:Fact {slot: slot}) WHERE f.valueId IS NOT NULL RETURN f
  UNION ALL
  UNWIND $slots AS slot
  MATCH (f:Fact {targetSlot: slot}) WHERE f.targetValueId IS NOT NULL RETURN f
  UNION ALL
  UNWIND $values AS key
  MATCH (f:Fact {slot: key.slot, valueId: key.value}) RETURN f
  UNION ALL
  UNWIND $values AS key
  MATCH (f:Fact {targetSlot: key.slot, targetValueId: key.value}) RETURN f
}
WITH f WHERE f.recordedAt <= $knownAt
RETURN f{.*, embedding: null} AS fact,
  [(f)-[:ASSERTS]->(e:Edge) WHERE e.recordedAt <= $knownAt AND $knownAt < e.expiredAt
    | properties(e)] AS edges,
  [(f)<-[:JUDGES]-(v:Verdict) WHERE v.recordedAt <= $knownAt AND $knownAt < v.expiredAt
    | properties(v)] AS verdicts,
  [(f)<-[u:UPDATES]-(newer:Fact) WHERE u.recordedAt <= $knownAt AND $knownAt < u.expiredAt
    | [newer.id, u.effect, u.audience]] AS links,
  [(f)<-[:DERIVES|EXTENDS]-(d:Fact) WHERE d.recordedAt <= $knownAt
    | [d.slot, d.targetSlot]] AS dependents
