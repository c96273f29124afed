// Ends the team's aliases from one name, when a merge is undone.
MATCH (a:Alias {source: $source})
WHERE a.id IN $ids
SET a.expiredAt = $now
