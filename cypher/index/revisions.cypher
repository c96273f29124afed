// Everything that revisions $first to $last of a space wrote and search needs, in one round trip.
UNWIND range($first, $last) AS number
MATCH (n:Revision {space: $space, revision: number})
RETURN 'Revision' AS label, n {.revision, .recordedAt, .expiredEdges} AS node
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Chunk {space: $space, revision: number})
RETURN 'Chunk' AS label, properties(n) AS node
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Fact {space: $space, revision: number})
RETURN 'Fact' AS label, properties(n) AS node
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Edge {space: $space, revision: number})
RETURN 'Edge' AS label, properties(n) AS node
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Verdict {space: $space, revision: number})
RETURN 'Verdict' AS label, properties(n) AS node
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Summary {space: $space, revision: number})
RETURN 'Summary' AS label, properties(n) AS node
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Overlay {space: $space, revision: number})
RETURN 'Overlay' AS label, properties(n) AS node
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Mark {space: $space, revision: number})
RETURN 'Mark' AS label, properties(n) AS node
