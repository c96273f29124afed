// Constraints and indexes for Neo4j. Ids are digests that include the space, so a lookup by id
// never leaves its space.
CREATE CONSTRAINT graphmem_store IF NOT EXISTS FOR (n:Store) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphmem_space IF NOT EXISTS FOR (n:Space) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphmem_revision IF NOT EXISTS FOR (n:Revision) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphmem_session IF NOT EXISTS FOR (n:Session) REQUIRE n.uid IS UNIQUE;
CREATE CONSTRAINT graphmem_chunk IF NOT EXISTS FOR (n:Chunk) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphmem_entity IF NOT EXISTS FOR (n:Entity) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphmem_fact IF NOT EXISTS FOR (n:Fact) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphmem_edge IF NOT EXISTS FOR (n:Edge) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphmem_verdict IF NOT EXISTS FOR (n:Verdict) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphmem_overlay IF NOT EXISTS FOR (n:Overlay) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphmem_tail IF NOT EXISTS FOR (n:Tail) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphmem_tombstone IF NOT EXISTS FOR (n:Tombstone) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphmem_use IF NOT EXISTS FOR (n:Use) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphmem_token IF NOT EXISTS FOR (n:Token) REQUIRE n.id IS UNIQUE;

// An index follows a space one revision at a time.
CREATE INDEX graphmem_revision_revision IF NOT EXISTS FOR (n:Revision) ON (n.space, n.revision);
CREATE INDEX graphmem_chunk_revision IF NOT EXISTS FOR (n:Chunk) ON (n.space, n.revision);
CREATE INDEX graphmem_summary_revision IF NOT EXISTS FOR (n:Summary) ON (n.space, n.revision);
CREATE INDEX graphmem_fact_revision IF NOT EXISTS FOR (n:Fact) ON (n.space, n.revision);
CREATE INDEX graphmem_edge_revision IF NOT EXISTS FOR (n:Edge) ON (n.space, n.revision);
CREATE INDEX graphmem_verdict_revision IF NOT EXISTS FOR (n:Verdict) ON (n.space, n.revision);
CREATE INDEX graphmem_overlay_revision IF NOT EXISTS FOR (n:Overlay) ON (n.space, n.revision);
CREATE INDEX graphmem_mark_revision IF NOT EXISTS FOR (n:Mark) ON (n.space, n.revision);

CREATE INDEX graphmem_space_old_format IF NOT EXISTS FOR (n:Space) ON (n.oldFormat);
CREATE INDEX graphmem_session_status IF NOT EXISTS FOR (n:Session) ON (n.space, n.status);
CREATE INDEX graphmem_session_fingerprint IF NOT EXISTS FOR (n:Session) ON (n.fingerprint);
CREATE INDEX graphmem_chunk_turn IF NOT EXISTS FOR (n:Chunk) ON (n.sessionUid, n.position);
CREATE INDEX graphmem_fact_slot IF NOT EXISTS FOR (n:Fact) ON (n.slot, n.valueId);
CREATE INDEX graphmem_fact_target IF NOT EXISTS FOR (n:Fact) ON (n.targetSlot, n.targetValueId);
CREATE INDEX graphmem_fact_value IF NOT EXISTS FOR (n:Fact) ON (n.valueId);
CREATE INDEX graphmem_fact_target_value IF NOT EXISTS FOR (n:Fact) ON (n.targetValueId);
CREATE INDEX graphmem_edge_subject IF NOT EXISTS FOR (n:Edge) ON (n.subjectId);
CREATE INDEX graphmem_edge_slot IF NOT EXISTS FOR (n:Edge) ON (n.slot, n.valueId);
CREATE INDEX graphmem_edge_kind IF NOT EXISTS FOR (n:Edge) ON (n.space, n.kind);
CREATE INDEX graphmem_overlay_slot IF NOT EXISTS FOR (n:Overlay) ON (n.slot);
CREATE INDEX graphmem_alias_source IF NOT EXISTS FOR (n:Alias) ON (n.source);
CREATE INDEX graphmem_alias_target IF NOT EXISTS FOR (n:Alias) ON (n.target);

// The keys of store/keys.py.
CREATE INDEX graphmem_predicate_key IF NOT EXISTS FOR (n:Predicate) ON (n.space, n.nameKey);
CREATE INDEX graphmem_edge_topic_key IF NOT EXISTS FOR (n:Edge) ON (n.topicKey);
CREATE INDEX graphmem_edge_from_key IF NOT EXISTS FOR (n:Edge) ON (n.fromKey);
CREATE INDEX graphmem_edge_to_key IF NOT EXISTS FOR (n:Edge) ON (n.toKey);
CREATE INDEX graphmem_verdict_words_key IF NOT EXISTS FOR (n:Verdict) ON (n.wordsKey);
CREATE INDEX graphmem_fact_strike_key IF NOT EXISTS FOR (n:Fact) ON (n.strikeKey);
// Format 1 had these in their place.
DROP INDEX graphmem_predicate_name IF EXISTS;
DROP INDEX graphmem_edge_topic IF EXISTS;

// Neo4j uses a composite index only when a query constrains all its properties.
CREATE INDEX graphmem_revision_space IF NOT EXISTS FOR (n:Revision) ON (n.space);
CREATE INDEX graphmem_session_space IF NOT EXISTS FOR (n:Session) ON (n.space);
CREATE INDEX graphmem_chunk_space IF NOT EXISTS FOR (n:Chunk) ON (n.space);
CREATE INDEX graphmem_summary_space IF NOT EXISTS FOR (n:Summary) ON (n.space);
CREATE INDEX graphmem_entity_space IF NOT EXISTS FOR (n:Entity) ON (n.space);
CREATE INDEX graphmem_alias_space IF NOT EXISTS FOR (n:Alias) ON (n.space);
CREATE INDEX graphmem_predicate_space IF NOT EXISTS FOR (n:Predicate) ON (n.space);
CREATE INDEX graphmem_fact_space IF NOT EXISTS FOR (n:Fact) ON (n.space);
CREATE INDEX graphmem_edge_space IF NOT EXISTS FOR (n:Edge) ON (n.space);
CREATE INDEX graphmem_verdict_space IF NOT EXISTS FOR (n:Verdict) ON (n.space);
CREATE INDEX graphmem_overlay_space IF NOT EXISTS FOR (n:Overlay) ON (n.space);
CREATE INDEX graphmem_tail_space IF NOT EXISTS FOR (n:Tail) ON (n.space);
CREATE INDEX graphmem_rejection_space IF NOT EXISTS FOR (n:Rejection) ON (n.space);
CREATE INDEX graphmem_mark_space IF NOT EXISTS FOR (n:Mark) ON (n.space);
CREATE INDEX graphmem_snapshot_space IF NOT EXISTS FOR (n:Snapshot) ON (n.space);
CREATE INDEX graphmem_tombstone_space IF NOT EXISTS FOR (n:Tombstone) ON (n.space);
CREATE INDEX graphmem_use_space IF NOT EXISTS FOR (n:Use) ON (n.space);
