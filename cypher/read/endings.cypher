// The endings said in these slots, about these subjects, or anywhere in $space, which may be ''.
// One that ends nothing known is undated history: "I used to live in Rome".
CALL () {
  UNWIND $slots AS slot
  MATCH (f:Fact {slot: slot}) WHERE f.valueId IS NOT NULL RETURN f
  UNION ALL
  UNWIND $subjects AS subject
  MATCH (:Entity {id: subject})<-[:MENTIONS]-(f:Fact) WHERE f.subjectId = subject RETURN f
}
WITH f WHERE f.action = 'end' AND f.targetId IS NULL AND f.value IS NOT NULL
RETURN f.id AS id
UNION ALL
MATCH (f:Fact {space: $space})
WHERE f.action = 'end' AND f.targetId IS NULL AND f.value IS NOT NULL
RETURN f.id AS id
