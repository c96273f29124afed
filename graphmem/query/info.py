"""Where a store is, and the state of one of its spaces."""

from graphmem.model import Value
from graphmem.query.scope import Scope
from graphmem.store.base import Store
from graphmem.store.head import read_head
from graphmem.store.migrations import current_format
from graphmem.store.sessions import read_sessions


class Info(Value):
    """A store's address, with no credentials in it, and the state of one space."""

    address: str
    format: int
    revision: int
    embedder: str | None
    """The embedder that made the space's vectors."""
    unembedded: bool
    """Whether some text still waits for its vector."""


def info(store: Store, space: str) -> Info:
    head = read_head(store, space)
    return Info(
        address=store.address,
        format=current_format(),
        revision=head.revision,
        embedder=head.embedder,
        unembedded=head.unembedded,
    )


def pending(scope: Scope) -> list[str]:
    sessions = read_sessions(scope.store.read, scope.space, statuses=["pending"])
    return [session.id for session in sessions if session.visible_to(scope.reader)]
