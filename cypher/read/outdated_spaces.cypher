// The spaces that a migration has yet to bring up from one of these formats.
UNWIND $formats AS format
MATCH (s:Space {oldFormat: format})
RETURN properties(s) AS head
