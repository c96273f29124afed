// The space's epoch and when one revision was recorded: whether a saved index is still its own.
MATCH (s:Space {id: $space})
MATCH (r:Revision {space: $space, revision: $revision})
RETURN s.epoch AS epoch, r {.recordedAt} AS revision
