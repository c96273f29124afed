// Who has a timeline of their own in these slots.
UNWIND $slots AS slot
MATCH (o:Overlay {slot: slot})
WHERE o.recordedAt <= $knownAt
RETURN o.slot AS slot, o.audience AS audience
