// Every access token of the servers on this store.
MATCH (t:Token)
RETURN properties(t) AS token
