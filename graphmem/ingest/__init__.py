"""From messages to validated claims: readers, extractors, validators."""
