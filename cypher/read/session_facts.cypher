// The facts extracted from a session from turn $first on, and the withdrawals of earlier extractions.
MATCH (:Session {uid: $uid})<-[:PART_OF]-(c:Chunk)
WHERE c.position >= $first
MATCH (c)<-[:EXTRACTED_FROM]-(f:Fact)
RETURN f{.*, embedding: null} AS fact
