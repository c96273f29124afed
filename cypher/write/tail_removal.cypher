// Drops shortcuts that no longer hold. Their slots are then recomputed whole.
UNWIND $slots AS slot
MATCH (t:Tail {id: slot})
DETACH DELETE t
