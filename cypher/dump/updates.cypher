// Every version of the UPDATES links from the facts of revisions $first to $last.
UNWIND range($first, $last) AS number
MATCH (f:Fact {space: $space, revision: number}) USING INDEX SEEK f:Fact(space, revision)
MATCH (f)-[u:UPDATES]->(older:Fact)
RETURN f.id AS id, older.id AS older, properties(u) AS link
