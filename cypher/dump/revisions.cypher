// The nodes that revisions $first to $last wrote, of the kinds that grow with every write.
UNWIND range($first, $last) AS number
MATCH (n:Revision {space: $space, revision: number}) USING INDEX SEEK n:Revision(space, revision)
RETURN 'Revision' AS label, properties(n) AS node
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Chunk {space: $space, revision: number}) USING INDEX SEEK n:Chunk(space, revision)
RETURN 'Chunk' AS label, properties(n) AS node
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Summary {space: $space, revision: number}) USING INDEX SEEK n:Summary(space, revision)
RETURN 'Summary' AS label, properties(n) AS node
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Fact {space: $space, revision: number}) USING INDEX SEEK n:Fact(space, revision)
RETURN 'Fact' AS label, properties(n) AS node
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Edge {space: $space, revision: number}) USING INDEX SEEK n:Edge(space, revision)
RETURN 'Edge' AS label, properties(n) AS node
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Verdict {space: $space, revision: number}) USING INDEX SEEK n:Verdict(space, revision)
RETURN 'Verdict' AS label, properties(n) AS node
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Overlay {space: $space, revision: number}) USING INDEX SEEK n:Overlay(space, revision)
RETURN 'Overlay' AS label, properties(n) AS node
UNION ALL
UNWIND range($first, $last) AS number
MATCH (n:Mark {space: $space, revision: number}) USING INDEX SEEK n:Mark(space, revision)
RETURN 'Mark' AS label, properties(n) AS node
