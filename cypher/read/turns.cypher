// The chunks of a session's turns $first to $last.
UNWIND range($first, $last) AS position
MATCH (c:Chunk {sessionUid: $uid, position: position})
RETURN c{.*, embedding: null} AS chunk
