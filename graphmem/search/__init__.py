"""The search index, ranking, contexts and briefings."""
