// An outline of everything in a space that holds text, from which erasures and migrations are
// planned.
MATCH (n:Fact {space: $space})
RETURN 'Fact' AS label, n {
  .id, .text, .subject, .value, .rationale, .alternatives, .ifForgotten, .outcome, .checks,
  .author, .visibility, .revision, .action, .predicate, .slot, .valueId, .targetId, .targetSlot,
  .targetValueId, .extends, .premises, .chunkId, .sessionUid, .entityIds, .kind, .speaker,
  .recipient, .metadata, .subjectId, .record, .version
} AS node
UNION ALL
MATCH (n:Chunk {space: $space})
RETURN 'Chunk' AS label, n {
  .id, .text, .speaker, .role, .position, .metadata, .author, .visibility, .sessionUid
} AS node
UNION ALL
MATCH (n:Session {space: $space})
RETURN 'Session' AS label, n {id: n.uid, name: n.id, .metadata, .author, .visibility} AS node
UNION ALL
MATCH (n:Summary {space: $space})
RETURN 'Summary' AS label, n {
  .id, .text, .metadata, .author, .visibility, .revision, .sessionUid
} AS node
UNION ALL
MATCH (n:Rejection {space: $space})
RETURN 'Rejection' AS label, n {.id, .text, .reason, .author, .visibility, .sessionUid} AS node
UNION ALL
MATCH (n:Snapshot {space: $space})
RETURN 'Snapshot' AS label, properties(n) AS node
UNION ALL
MATCH (n:Entity {space: $space})
RETURN 'Entity' AS label, n {.id, .name, .aliases, .author, .visibility, .revision} AS node
UNION ALL
MATCH (n:Alias {space: $space})
RETURN 'Alias' AS label, properties(n) AS node
UNION ALL
MATCH (n:Predicate {space: $space})
RETURN 'Predicate' AS label, properties(n) AS node
