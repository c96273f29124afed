// Marks every space as stored in an old format. Each is then migrated by itself.
MATCH (s:Space)
SET s.oldFormat = coalesce(s.oldFormat, $format)
