"""What `where` keeps."""

import json

from graphmem.model import Metadata


def matches(metadata: str, where: Metadata | None) -> bool:
    """Whether stored metadata has every key of `where`, with an equal value."""
    if not where:
        return True
    stored = json.loads(metadata)
    return all(key in stored and stored[key] == value for key, value in where.items())
