// A fact's vector, for a new version with the same words.
MATCH (f:Fact {id: $id})
RETURN f.embedding AS embedding
