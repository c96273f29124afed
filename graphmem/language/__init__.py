"""Text as words, sentences and numbers, and what must be cut out of it."""
