// The name of every space. The one query that looks beyond a single space.
MATCH (s:Space)
RETURN s.id AS name
ORDER BY name
