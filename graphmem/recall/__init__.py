"""Reading a memory: lookups, search, context and briefings."""
