// A space's snapshots.
MATCH (n:Snapshot {space: $space})
RETURN properties(n) AS node
