// One access token. It is read on every request, so a revocation holds at once on every server.
MATCH (t:Token {id: $id})
RETURN properties(t) AS token
