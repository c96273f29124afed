// The store's format version. No row means a new store.
MATCH (s:Store {id: 'graphmem'})
RETURN s.format AS format
