// Corrects which Edges each revision expired, after a replay.
UNWIND $revisions AS row
MATCH (r:Revision {id: row.id})
SET r.expiredEdges = row.expired
