// All that one author has stated in a space, for finding what they said on a topic. A constraint is
// left out, since it is lifted by its link.
MATCH (f:Fact {space: $space})
WHERE coalesce(f.author, '') = $author AND f.kind <> 'constraint'
  AND (f.action = 'assert' OR (f.action = 'end' AND f.targetId IS NULL))
RETURN f{.*, embedding: null} AS fact
