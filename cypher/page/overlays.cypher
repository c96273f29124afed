// For the page: the slots in which an audience has a timeline of its own, and since when.
MATCH (o:Overlay {space: $space})
WHERE o.audience = $audience
RETURN o.slot AS slot, o.revision AS revision, toString(o.recordedAt) AS recordedAt
