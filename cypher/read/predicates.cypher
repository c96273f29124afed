// Every version of what has been said about the cardinality of the predicates with these ids.
UNWIND $names AS name
MATCH (p:Predicate {space: $space, nameKey: name})
RETURN properties(p) AS predicate
