// The facts whose value is one of these names, and that were stored before it was an entity.
UNWIND $ids AS id
MATCH (f:Fact {valueId: id})
WHERE NOT id IN f.entityIds
RETURN f.id AS id, f.slot AS slot, id AS entity
