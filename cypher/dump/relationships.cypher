// The relationships, UPDATES aside, of the nodes that revisions $first to $last wrote.
UNWIND range($first, $last) AS number
MATCH (a:Chunk {space: $space, revision: number}) USING INDEX SEEK a:Chunk(space, revision)
MATCH (a)-[r:PART_OF]->(b)
RETURN type(r) AS type, a.id AS source, b.uid AS target, b.space AS space
UNION ALL
UNWIND range($first, $last) AS number
MATCH (a:Fact {space: $space, revision: number}) USING INDEX SEEK a:Fact(space, revision)
MATCH (a)-[r:EXTRACTED_FROM|MENTIONS|EXTENDS|DERIVES]->(b)
RETURN type(r) AS type, a.id AS source, b.id AS target, b.space AS space
UNION ALL
UNWIND range($first, $last) AS number
MATCH (a:Edge {space: $space, revision: number}) USING INDEX SEEK a:Edge(space, revision)
MATCH (a)-[r:SUBJECT|OBJECT]->(b)
RETURN type(r) AS type, a.id AS source, b.id AS target, b.space AS space
UNION ALL
UNWIND range($first, $last) AS number
MATCH (b:Edge {space: $space, revision: number}) USING INDEX SEEK b:Edge(space, revision)
MATCH (b)<-[r:ASSERTS]-(a)
RETURN type(r) AS type, a.id AS source, b.id AS target, a.space AS space
UNION ALL
UNWIND range($first, $last) AS number
MATCH (a:Verdict {space: $space, revision: number}) USING INDEX SEEK a:Verdict(space, revision)
MATCH (a)-[r:JUDGES|CITES]->(b)
RETURN type(r) AS type, a.id AS source, b.id AS target, b.space AS space
