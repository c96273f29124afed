// How many nodes of each kind are stamped with a revision up to $last, and the highest stamp.
MATCH (n:Revision {space: $space})
WITH count(CASE WHEN n.revision <= $last THEN 1 END) AS count, max(n.revision) AS highest
RETURN 'Revision' AS label, count, highest
UNION ALL
MATCH (n:Chunk {space: $space})
WITH count(CASE WHEN n.revision <= $last THEN 1 END) AS count, max(n.revision) AS highest
RETURN 'Chunk' AS label, count, highest
UNION ALL
MATCH (n:Summary {space: $space})
WITH count(CASE WHEN n.revision <= $last THEN 1 END) AS count, max(n.revision) AS highest
RETURN 'Summary' AS label, count, highest
UNION ALL
MATCH (n:Fact {space: $space})
WITH count(CASE WHEN n.revision <= $last THEN 1 END) AS count, max(n.revision) AS highest
RETURN 'Fact' AS label, count, highest
UNION ALL
MATCH (n:Edge {space: $space})
WITH count(CASE WHEN n.revision <= $last THEN 1 END) AS count, max(n.revision) AS highest
RETURN 'Edge' AS label, count, highest
UNION ALL
MATCH (n:Verdict {space: $space})
WITH count(CASE WHEN n.revision <= $last THEN 1 END) AS count, max(n.revision) AS highest
RETURN 'Verdict' AS label, count, highest
UNION ALL
MATCH (n:Overlay {space: $space})
WITH count(CASE WHEN n.revision <= $last THEN 1 END) AS count, max(n.revision) AS highest
RETURN 'Overlay' AS label, count, highest
UNION ALL
MATCH (n:Mark {space: $space})
WITH count(CASE WHEN n.revision <= $last THEN 1 END) AS count, max(n.revision) AS highest
RETURN 'Mark' AS label, count, highest
