// For the page: revisions $first to $last of a space, but for other authors' private ones.
UNWIND range($first, $last) AS number
MATCH (n:Revision {space: $space, revision: number})
WHERE n.visibility = 'team' OR n.author = $reader
RETURN number, toString(n.recordedAt) AS recordedAt, n.author AS author,
  n.operation AS operation, n.expiredEdges AS expiredEdges
ORDER BY number
