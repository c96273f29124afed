// One author's requests to forget a topic, which share a slot, and the withdrawals of any.
MATCH (f:Fact {slot: $slot, valueId: ''})
RETURN f{.*, embedding: null} AS fact
