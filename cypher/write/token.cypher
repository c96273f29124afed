// Stores an access token. It holds the SHA-256 of its secret, never the secret.
CREATE (t:Token)
SET t = $token
