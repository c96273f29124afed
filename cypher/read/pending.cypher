// Whether a space has a pending session: any, or with $offline one left for the offline extractor.
MATCH (s:Session {space: $space, status: 'pending'})
WHERE NOT $offline OR s.leftFor = 'offline'
RETURN s.uid AS uid
LIMIT 1
