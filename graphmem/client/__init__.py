"""`Memory("https://host", token=...)`: the same calls, on a `graphmem serve`."""
