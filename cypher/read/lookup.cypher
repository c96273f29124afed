// What a write needs to know before it reads any facts: entities, every version of what has been
// said about predicates' cardinality, who has a timeline of their own in slots, and the stretches
// of long slots.
UNWIND $Entity AS id
MATCH (n:Entity {id: id})
RETURN 'Entity' AS label, properties(n) AS node
UNION ALL
UNWIND $Predicate AS key
MATCH (n:Predicate {space: $space, nameKey: key})
RETURN 'Predicate' AS label, properties(n) AS node
UNION ALL
UNWIND $Overlay AS slot
MATCH (n:Overlay {slot: slot})
RETURN 'Overlay' AS label, properties(n) AS node
UNION ALL
UNWIND $Tail AS id
MATCH (n:Tail {id: id})
RETURN 'Tail' AS label, n {.id, .space, .lanes, .cuts, .anchor, .facts} AS node
