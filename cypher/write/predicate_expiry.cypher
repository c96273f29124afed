// Ends a declaration of cardinality, when another takes its place.
MATCH (p:Predicate {space: $space, name: $name})
WHERE p.id IN $ids
SET p.expiredAt = $now
