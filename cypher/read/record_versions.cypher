// The versions of a record around $at: the last before it, the one at it and the first after it.
// Of those with one date, the last stored counts.
MATCH (f:Fact {targetValueId: $record}) WHERE f.documentDate < $at
WITH f ORDER BY f.documentDate DESC, f.revision DESC LIMIT 1
RETURN 'before' AS place, properties(f) AS fact
UNION ALL
MATCH (f:Fact {targetValueId: $record}) WHERE f.documentDate = $at
WITH f ORDER BY f.revision DESC LIMIT 1
RETURN 'at' AS place, properties(f) AS fact
UNION ALL
MATCH (f:Fact {targetValueId: $record}) WHERE f.documentDate > $at
WITH f ORDER BY f.documentDate, f.revision DESC LIMIT 1
RETURN 'after' AS place, properties(f) AS fact
