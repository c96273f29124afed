// Joins facts to the entity that their value has since become.
UNWIND $ids AS id
MATCH (f:Fact {id: id})
WITH f, f.valueId AS value
WHERE NOT value IN f.entityIds
MATCH (n:Entity {id: value})
SET f.objectId = value, f.entityIds = f.entityIds + [value], f.linkedAt = $at
CREATE (f)-[:MENTIONS]->(n)
