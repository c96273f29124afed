// Behind `briefing`: enough of the facts of these kinds that hold at $validAt to rank and count
// them. One that is `amended`, by a restatement or a document's edition, must be read whole.
UNWIND $kinds AS kind
MATCH (e:Edge {space: $space, kind: kind})
WHERE e.recordedAt <= $knownAt AND $knownAt < e.expiredAt
  AND e.validFrom <= $validAt AND $validAt < e.validTo
MATCH (e)<-[:ASSERTS]-(f:Fact)
RETURN [e.slot, e.audience, f.passage IS NOT NULL OR EXISTS { (f)<-[:CITES]-() }, f.id, f.kind,
  toString(e.validFrom), toString(f.documentDate), f.heard, f.position, f.text, f.importance,
  coalesce(f.takenBy, f.recipient), f.promotedBy] AS outline
