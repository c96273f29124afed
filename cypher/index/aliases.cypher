// The aliases that were made, or undone, after $since and up to $until.
MATCH (n:Alias {space: $space})
WHERE $since < n.recordedAt AND n.recordedAt <= $until
  OR $since < n.expiredAt AND n.expiredAt <= $until
RETURN properties(n) AS node
