// The facts extracted from a session, and the withdrawals of earlier extractions.
MATCH (:Session {uid: $uid})<-[:PART_OF]-(:Chunk)<-[:EXTRACTED_FROM]-(f:Fact)
RETURN f{.*, embedding: null} AS fact
