// The shortcuts of long slots.
UNWIND $slots AS slot
MATCH (t:Tail {id: slot})
RETURN properties(t) AS tail
