// Behind `diff`: the facts that opened the Edges which two views may see differently.
// In valid time, those Edges begin, end or are reworded after the key $from and up to $to.
MATCH (e:Edge) WHERE e.fromKey > $from AND e.fromKey <= $to
RETURN e.factId AS id
UNION ALL
MATCH (e:Edge) WHERE e.toKey > $from AND e.toKey <= $to
RETURN e.factId AS id
UNION ALL
MATCH (v:Verdict) WHERE v.wordsKey > $from AND v.wordsKey <= $to
RETURN v.by AS id
UNION ALL
// In system time, one of $revisions recorded or expired them or a rewording of them, or began the
// reader's own timeline of their slot.
UNWIND $revisions AS number
MATCH (e:Edge {space: $space, revision: number}) USING INDEX SEEK e:Edge(space, revision)
RETURN e.factId AS id
UNION ALL
UNWIND $revisions AS number
MATCH (v:Verdict {space: $space, revision: number}) USING INDEX SEEK v:Verdict(space, revision)
WHERE v.wordsFrom IS NOT NULL
RETURN v.by AS id
UNION ALL
UNWIND $revisions AS number
MATCH (r:Revision {space: $space, revision: number}) USING INDEX SEEK r:Revision(space, revision)
UNWIND r.expiredEdges AS expired
MATCH (e:Edge {id: expired})
RETURN e.factId AS id
UNION ALL
UNWIND $revisions AS number
MATCH (r:Revision {space: $space, revision: number}) USING INDEX SEEK r:Revision(space, revision)
UNWIND r.expiredEdges AS expired
MATCH (v:Verdict {id: expired}) WHERE v.wordsFrom IS NOT NULL
RETURN v.by AS id
UNION ALL
UNWIND $revisions AS number
MATCH (o:Overlay {space: $space, revision: number}) USING INDEX SEEK o:Overlay(space, revision)
WHERE o.audience = $audience
WITH o.slot AS slot
MATCH (e:Edge {slot: slot}) WHERE e.valueId IS NOT NULL
RETURN e.factId AS id
