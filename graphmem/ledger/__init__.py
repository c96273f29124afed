"""Writing a memory: each write appends claims and recomputes the timelines they touch."""
