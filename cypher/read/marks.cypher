// What has been forgotten or restored, and when each superseded fact was last recalled.
MATCH (n:Mark {space: $space})
RETURN n.factId AS id, n.revision AS revision, n.forgotten AS forgotten, null AS use
UNION ALL
MATCH (n:Use {space: $space})
RETURN n.id AS id, 0 AS revision, null AS forgotten, properties(n) AS use
