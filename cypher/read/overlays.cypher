// Who has ever had a timeline of their own in these slots, and since when.
UNWIND $slots AS slot
MATCH (o:Overlay {slot: slot})
RETURN properties(o) AS overlay
