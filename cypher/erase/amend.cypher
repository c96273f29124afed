// Corrects which Edges and Verdicts each revision expired, after a replay.
UNWIND $revisions AS row
MATCH (r:Revision {id: row.id})
SET r.expiredEdges = [id IN r.expiredEdges WHERE NOT id IN row.before] + row.after
