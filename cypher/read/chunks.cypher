// Chunks by id.
UNWIND $ids AS id
MATCH (c:Chunk {id: id})
RETURN c{.*, embedding: null} AS chunk
