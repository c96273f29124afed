// The facts that name these entities, in any role: what a merge, or its undoing, touches.
CALL () {
  UNWIND $ids AS id
  MATCH (:Entity {id: id})<-[:MENTIONS]-(f:Fact) RETURN f
  UNION ALL
  UNWIND $ids AS id
  MATCH (f:Fact {valueId: id}) RETURN f
  UNION ALL
  UNWIND $ids AS id
  MATCH (f:Fact {targetValueId: id}) RETURN f
}
RETURN f.id AS id, f.slot AS slot, f.targetSlot AS targetSlot, f.author AS author,
  f.visibility AS visibility
