// Takes the store-wide lock that migrations run under, and sets the format unless $format is null.
MERGE (s:Store {id: 'graphmem'})
SET s.space = ''
SET s.format = coalesce($format, s.format, 0)
RETURN s.format AS format
