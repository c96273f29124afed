// The slots of one predicate: what a change of its cardinality touches.
MATCH (f:Fact {space: $space})
WHERE f.predicate = $name
RETURN DISTINCT f.slot AS slot
