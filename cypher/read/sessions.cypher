// Sessions by uid, by fingerprint, or by status.
UNWIND $uids AS uid
MATCH (s:Session {uid: uid}) RETURN properties(s) AS session
UNION ALL
UNWIND $fingerprints AS fingerprint
MATCH (s:Session {fingerprint: fingerprint}) RETURN properties(s) AS session
UNION ALL
UNWIND $statuses AS status
MATCH (s:Session {space: $space, status: status}) RETURN properties(s) AS session
