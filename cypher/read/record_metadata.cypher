// The metadata of some records' versions up to $validAt. Of each record's, the last is in force.
UNWIND $records AS record
MATCH (f:Fact {targetValueId: record})
WITH f WHERE f.documentDate <= $validAt AND f.recordedAt <= $knownAt
WITH f ORDER BY f.documentDate, f.revision
RETURN f.record AS record, f.metadata AS metadata
