"""A temporal knowledge graph for agent memory."""
