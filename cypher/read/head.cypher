// A space's latest revision. A read pins it, so that its later queries see one whole revision.
MATCH (s:Space {id: $space})
RETURN properties(s) AS head
