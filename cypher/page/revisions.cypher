// For the page: revisions $first to $last of a space, but for other authors' private ones.
// The page knows already what those up to $seen expired.
UNWIND range($first, $last) AS number
MATCH (n:Revision {space: $space, revision: number}) USING INDEX SEEK n:Revision(space, revision)
WHERE n.visibility = 'team' OR n.author = $reader
RETURN number, toString(n.recordedAt) AS recordedAt, n.author AS author,
  n.operation AS operation, CASE WHEN number > $seen THEN n.expiredEdges END AS expiredEdges
ORDER BY number
