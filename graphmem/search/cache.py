"""The indexes that a process holds: one a space, the least recently used making room."""

import contextlib
import threading
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field

from graphmem import forks
from graphmem.errors import StoreError
from graphmem.language import words
from graphmem.query.scope import Scope
from graphmem.search import feed, saved
from graphmem.search.index import Index
from graphmem.search.visible import Visible
from graphmem.store.base import Store
from graphmem.store.records import SpaceRecord

MAX_BYTES = 512 * 2**20
"""For all spaces together. The space in use stays, whatever its size."""
WORTH_SAVING = 1000
"""Fewer unsaved items than this are read from the store again quickly enough."""
_VIEWS = 4


@dataclass
class CachedIndex:
    store: Store
    space: str
    lock: threading.Lock = field(default_factory=threading.Lock)
    index: Index | None = None
    views: list[Visible] = field(default_factory=list)
    saved_items: int = 0
    counted_bytes: int = 0
    expected: bool | None = None
    """The `history` of the last search, if there has been one since the last `refresh`."""

    def follow(self, head: SpaceRecord) -> Index:
        """The index, at or past the head."""
        index = self.index
        if index and feed.is_current(index, head):
            return index
        self.index, self.views = None, []  # A half-applied change must not be kept.
        if (
            index is None
            or index.epoch != head.epoch
            or not feed.belongs(index, self.store, self.space)
        ):
            if index:
                words.clear_cache()
            index = saved.load(self.store, self.space) or Index(head.epoch)
            self.saved_items = index.items.size
        if index.revision < head.revision:
            feed.catch_up(index, self.store, head)
        self.index = index
        self.save(at_least=index.items.size // 8)
        return index

    def save(self, at_least: int = 0) -> None:
        if self.index and self.index.items.size - self.saved_items >= max(WORTH_SAVING, at_least):
            self.saved_items = self.index.items.size
            saved.save(self.index, self.store, self.space)

    def view(self, scope: Scope) -> Visible:
        index = self.follow(scope.head)
        view = next((view for view in self.views if view.serves(scope)), None)
        if view is None:
            view = Visible(index, scope)
            self.views = [view, *self.views[: _VIEWS - 1]]
        return view


class IndexCache:
    """Thread-safe: readers of one space take turns, and do not wait for other spaces."""

    def __init__(self) -> None:
        self._held: OrderedDict[tuple[Store, str], CachedIndex] = OrderedDict()
        forks.per_process(self._start)

    def _start(self) -> None:
        """A forked child keeps the indexes that no thread was in the middle of."""
        self._lock = threading.Lock()
        self._held = OrderedDict(item for item in self._held.items() if not item[1].lock.locked())
        self._bytes = sum(held.counted_bytes for held in self._held.values())

    @contextlib.contextmanager
    def open(self, scope: Scope) -> Iterator[Visible]:
        """What the scope can see. The index does not change until the block ends."""
        key = scope.store, scope.space
        with self._lock:
            held = self._held.get(key) or self._held.setdefault(key, CachedIndex(*key))
            self._held.move_to_end(key)
        with held.lock:
            before = held.views
            view = held.view(scope)
            if held.views is not before:
                self._count(held, view.index.nbytes + sum(kept.nbytes for kept in held.views))
            yield view

    def expect(self, scope: Scope, history: bool) -> None:
        """Note a search, as a sign that another will follow the next write."""
        if held := self._held.get((scope.store, scope.space)):
            held.expected = history

    def refresh(self, scope: Scope) -> None:
        """After a write, do now what the next search would have to. A run of writes pays once."""
        held = self._held.get((scope.store, scope.space))
        if held and (history := held.expected) is not None:
            held.expected = None
            with contextlib.suppress(StoreError), self.open(scope) as view:
                view.corpus(history)

    def _count(self, held: CachedIndex, size: int) -> None:
        with self._lock:
            if self._held.get((held.store, held.space)) is held:
                self._bytes += size - held.counted_bytes
                held.counted_bytes = size
            while self._bytes > MAX_BYTES and len(self._held) > 1:
                self._bytes -= self._held.popitem(last=False)[1].counted_bytes

    def drop(self, store: Store, space: str) -> None:
        with self._lock:
            held = self._held.pop((store, space), None) or CachedIndex(store, space)
            self._bytes -= held.counted_bytes
        with held.lock:
            held.index, held.views = None, []
            saved.remove(store, space)
        words.clear_cache()

    def close(self) -> None:
        with self._lock:
            everything, self._held, self._bytes = self._held, OrderedDict(), 0
        for held in everything.values():
            with held.lock, contextlib.suppress(StoreError):
                held.save()
                if held.index and held.saved_items:
                    saved.check(held.index, held.store, held.space)
