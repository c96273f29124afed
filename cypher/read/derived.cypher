// The facts inferred directly from any of $ids.
UNWIND $ids AS id
MATCH (:Fact {id: id})<-[:DERIVES]-(derived:Fact)
RETURN DISTINCT derived.id AS id
