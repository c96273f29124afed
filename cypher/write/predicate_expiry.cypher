// Ends a declaration of cardinality, when another takes its place.
MATCH (p:Predicate {space: $space})
WHERE p.name = $name AND p.id IN $ids
SET p.expiredAt = $now
