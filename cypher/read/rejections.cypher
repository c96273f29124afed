// The candidates that the validators refused, with their reasons.
MATCH (n:Rejection {space: $space})
RETURN properties(n) AS node
