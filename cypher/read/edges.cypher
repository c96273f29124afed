// The intervals of these values in these slots, as known at $knownAt, for every audience.
UNWIND $keys AS key
MATCH (e:Edge {slot: key.slot, valueId: key.value})
WHERE e.recordedAt <= $knownAt AND $knownAt < e.expiredAt
RETURN properties(e) AS edge
