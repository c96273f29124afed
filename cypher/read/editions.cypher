// The editions of some documents. They are chunks, at a position of their own.
UNWIND $uids AS uid
MATCH (c:Chunk {sessionUid: uid, position: $position})
WHERE c.recordedAt <= $knownAt
RETURN properties(c) AS edition
