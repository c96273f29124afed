// Gives nodes of format 1 the slots and keys of format 2. $names has the key of each predicate.
UNWIND $Fact AS row MATCH (n:Fact {id: row.id}) SET n += row
UNION ALL
UNWIND $Edge AS row MATCH (n:Edge {id: row.id}) SET n += row
UNION ALL
UNWIND $Overlay AS row MATCH (n:Overlay {id: row.id}) SET n += row
UNION ALL
MATCH (n:Predicate {space: $space}) WHERE n.nameKey IS NULL SET n.nameKey = $names[n.name]
UNION ALL
MATCH (n:Tail {space: $space}) DETACH DELETE n
