// The Edges and Verdicts that some facts have ever had, with when each expired.
UNWIND $facts AS id
MATCH (f:Fact {id: id})
MATCH (f)-[:ASSERTS]->(n:Edge)
RETURN n {.id, .expiredAt} AS node
UNION ALL
UNWIND $facts AS id
MATCH (f:Fact {id: id})
MATCH (f)<-[:JUDGES]-(n:Verdict)
RETURN n {.id, .expiredAt} AS node
