// For the page: the Edges that revisions $first to $last of a space wrote, those with these $ids,
// and those in the slots where those revisions began a private timeline.
// A row travels as one list, and its times as text, which is much cheaper.
CALL () {
  UNWIND range($first, $last) AS number
  MATCH (e:Edge {space: $space, revision: number}) USING INDEX SEEK e:Edge(space, revision)
  RETURN e
  UNION ALL
  UNWIND $ids AS id
  MATCH (e:Edge {id: id}) RETURN e
  UNION ALL
  UNWIND range($first, $last) AS number
  MATCH (o:Overlay {space: $space, revision: number}) USING INDEX SEEK o:Overlay(space, revision)
  WHERE o.audience IN $audiences
  WITH o.slot AS slot
  MATCH (e:Edge {slot: slot}) WHERE e.valueId IS NOT NULL RETURN e
}
WITH e
WHERE e.audience IN $audiences
MATCH (e)<-[:ASSERTS]-(f:Fact)
RETURN [e.id, e.slot, e.audience, e.kind, e.subject, e.subjectId, e.predicate, e.value, e.valueId,
  e.objectId, toString(e.validFrom), toString(e.validTo), toString(e.recordedAt),
  toString(e.expiredAt), f.id, f.text, f.visibility, f.author, f.recipient, f.takenBy] AS bar
