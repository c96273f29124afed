// Everything that revisions $first to $last of a space wrote and search needs, in one round trip.
// Rows and datetimes are slow to decode, so each label is one row, and the commonest times are text.
UNWIND range($first, $last) AS number
MATCH (n:Revision {space: $space, revision: number}) USING INDEX SEEK n:Revision(space, revision)
WHERE size(n.expiredEdges) > 0
WITH collect([toString(datetime(n.recordedAt)), n.expiredEdges]) AS nodes
RETURN 'Revision' AS label, nodes
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Chunk {space: $space, revision: number}) USING INDEX SEEK n:Chunk(space, revision)
WITH collect(n {.*, recordedAt: toString(datetime(n.recordedAt)),
  documentDate: toString(datetime(n.documentDate))}) AS nodes
RETURN 'Chunk' AS label, nodes
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Fact {space: $space, revision: number}) USING INDEX SEEK n:Fact(space, revision)
WITH collect(n {.*, recordedAt: toString(datetime(n.recordedAt)),
  documentDate: toString(datetime(n.documentDate))}) AS nodes
RETURN 'Fact' AS label, nodes
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Edge {space: $space, revision: number}) USING INDEX SEEK n:Edge(space, revision)
WITH collect([n.id, n.factId, n.slot, n.audience, n.subjectId, n.closedBy, toString(n.recordedAt),
  toString(n.expiredAt), toString(n.validFrom), toString(n.validTo), n.closedAs, n.subject,
  n.outcome]) AS nodes
RETURN 'Edge' AS label, nodes
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Verdict {space: $space, revision: number}) USING INDEX SEEK n:Verdict(space, revision)
WITH collect(properties(n)) AS nodes
RETURN 'Verdict' AS label, nodes
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Summary {space: $space, revision: number}) USING INDEX SEEK n:Summary(space, revision)
WITH collect(properties(n)) AS nodes
RETURN 'Summary' AS label, nodes
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Overlay {space: $space, revision: number}) USING INDEX SEEK n:Overlay(space, revision)
WITH collect(properties(n)) AS nodes
RETURN 'Overlay' AS label, nodes
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Mark {space: $space, revision: number}) USING INDEX SEEK n:Mark(space, revision)
WITH collect(properties(n)) AS nodes
RETURN 'Mark' AS label, nodes
