// The first statement of every write. Writing the Space node makes other writers of this space
// wait. It also finds the revision that has already used this write's key, if any.
MERGE (s:Space {id: $space})
SET s.space = $space
WITH s
OPTIONAL MATCH (r:Revision {id: $key})
RETURN properties(s) AS head, r.operation AS operation, r.result AS result, r.request AS request
