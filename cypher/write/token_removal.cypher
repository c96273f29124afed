// Revokes an access token.
MATCH (t:Token {id: $id})
DELETE t
