// For the page: the Edges that revisions $first to $last of a space wrote, those with these $ids,
// and those in the slots where those revisions began a private timeline.
// Times travel as text, which is cheaper.
CALL () {
  UNWIND range($first, $last) AS number
  MATCH (e:Edge {space: $space, revision: number}) RETURN e
  UNION ALL
  UNWIND $ids AS id
  MATCH (e:Edge {id: id}) RETURN e
  UNION ALL
  UNWIND range($first, $last) AS number
  MATCH (o:Overlay {space: $space, revision: number}) WHERE o.audience IN $audiences
  WITH o.slot AS slot
  MATCH (e:Edge {slot: slot}) WHERE e.valueId IS NOT NULL RETURN e
}
WITH e
WHERE e.audience IN $audiences
MATCH (e)<-[:ASSERTS]-(f:Fact)
RETURN e.id AS id, e.slot AS slot, e.audience AS audience, e.kind AS kind,
  e.subject AS subject, e.subjectId AS subjectId, e.predicate AS predicate,
  e.value AS value, e.valueId AS valueId, e.objectId AS objectId, e.closedAs AS closedAs,
  toString(e.validFrom) AS validFrom, toString(e.validTo) AS validTo,
  toString(e.recordedAt) AS recordedAt, toString(e.expiredAt) AS expiredAt,
  f.id AS factId, f.text AS text, f.visibility AS visibility, f.author AS author,
  f.recipient AS recipient, f.takenBy AS takenBy
