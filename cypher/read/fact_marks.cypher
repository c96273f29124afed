// Each time up to $knownAt that one of these facts was forgotten or restored, oldest first.
MATCH (n:Mark {space: $space})
WHERE n.factId IN $ids AND n.recordedAt <= $knownAt
RETURN properties(n) AS mark
ORDER BY n.revision
