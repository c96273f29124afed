// Which of these digests belong to erased text.
UNWIND $ids AS id
MATCH (t:Tombstone {id: id})
RETURN properties(t) AS tombstone
