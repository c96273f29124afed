"""Every query, one per file."""
