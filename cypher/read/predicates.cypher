// Every version of what has been said about these predicates' cardinality.
UNWIND $names AS name
MATCH (p:Predicate {space: $space, name: name})
RETURN properties(p) AS predicate
