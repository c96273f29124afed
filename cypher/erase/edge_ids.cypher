// The Edges that some facts have ever asserted.
UNWIND $facts AS id
MATCH (f:Fact {id: id})
MATCH (f)-[:ASSERTS]->(e:Edge)
RETURN e.id AS id
