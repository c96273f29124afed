"""The indexes that a process holds: one a space, the least recently used making room."""

import contextlib
import copy
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from pydantic import NonNegativeInt

from graphmem import forks
from graphmem.errors import StoreError
from graphmem.language import words
from graphmem.query.scope import Scope
from graphmem.search import feed, saved
from graphmem.search.index import Index
from graphmem.search.own_writes import OwnWrites
from graphmem.search.visible import Visible
from graphmem.settings import Settings, checked
from graphmem.store.base import Store

WORTH_SAVING = 1000
"""Fewer unsaved items than this are read from the store again quickly enough."""
_VIEWS = 4


_Key = tuple[Store, tuple[str, ...]]


@dataclass
class CachedIndex:
    store: Store
    spaces: tuple[str, ...]
    own_writes: OwnWrites
    lock: threading.Lock = field(default_factory=threading.Lock)
    index: Index | None = None
    views: list[Visible] = field(default_factory=list)
    saved_items: int = 0
    counted_bytes: int = 0
    expected: bool | None = None
    """The `history` of the last search, if there has been one since the last `refresh`."""

    def follow(self, scope: Scope, start: Callable[[Scope], Index]) -> Index:
        """The index, at or past the scope's heads. `start` gives one to build on."""
        index = self.index
        if index and feed.is_current(index, *scope.heads):
            return index
        self.index, self.views = None, []  # A half-applied change must not be kept.
        if index:
            self.own_writes.add_to(index)
            if not (feed.is_current(index, *scope.heads) or feed.belongs(index, self.store)):
                index = None
                words.clear_cache()
        if index is None:
            index = start(scope)
            self.saved_items = index.items.size
        feed.catch_up(index, self.store, scope.heads)
        self.index = index
        self.save(when_new=1 / 8)
        return index

    def save(self, when_new: float) -> None:
        """Save it if that share of its items is new.

        Only an index of one space is saved, so that erasure knows where its text is.
        """
        index, (space, *others) = self.index, self.spaces
        size = index.items.size if index and not others else 0
        if index and size - self.saved_items >= max(WORTH_SAVING, when_new * size):
            self.saved_items = size
            saved.save(index, self.store, space)

    def view(self, scope: Scope, start: Callable[[Scope], Index]) -> Visible:
        index = self.follow(scope, start)
        view = next((view for view in self.views if view.serves(scope)), None)
        if view is None:
            view = Visible(index, scope)
            self.views = [view, *self.views[: _VIEWS - 1]]
        return view


class IndexCache:
    """Thread-safe: readers of one space take turns, and do not wait for other spaces."""

    def __init__(self) -> None:
        self._held: OrderedDict[_Key, CachedIndex] = OrderedDict()
        self.own_writes = OwnWrites()
        megabytes = checked(
            "GRAPHMEM_INDEX_MB", Settings().index_mb, NonNegativeInt, "a whole number"
        )
        self._most_bytes = megabytes * 2**20
        """For all spaces together. The space in use stays, whatever its size."""
        forks.per_process(self._start)

    def _start(self) -> None:
        """A forked child keeps the indexes that no thread was in the middle of."""
        self._lock = threading.Lock()
        self._held = OrderedDict(item for item in self._held.items() if not item[1].lock.locked())
        self._bytes = sum(held.counted_bytes for held in self._held.values())

    @contextlib.contextmanager
    def open(self, scope: Scope) -> Iterator[Visible]:
        """What the scope can see. The index does not change until the block ends."""
        key = _key(scope)
        with self._lock:
            held = self._held.get(key) or self._held.setdefault(
                key, CachedIndex(*key, self.own_writes)
            )
            self._held.move_to_end(key)
        with held.lock:
            before = held.views
            view = held.view(scope, self._to_build_on)
            if held.views is not before:
                self._count(held, view.index.nbytes + sum(kept.nbytes for kept in held.views))
            yield view

    def _to_build_on(self, scope: Scope) -> Index:
        """A space's saved index. For several spaces, a copy of the index of the largest."""
        if not scope.also:
            return saved.load(scope.store, scope.space) or Index()
        largest = Index()
        for one in scope.each():
            with self.open(one) as view:
                if view.index.items.size > largest.items.size:
                    view.index.pack()  # Tables are quick to copy.
                    largest = copy.deepcopy(view.index)
        return largest

    def expect(self, scope: Scope, history: bool) -> None:
        """Note a search, as a sign that another will follow the next write."""
        if held := self._held.get(_key(scope)):
            held.expected = history

    def refresh(self, scope: Scope) -> None:
        """After a write, do now what the next search would have to. A run of writes pays once."""
        held = self._held.get(_key(scope))
        if held and (history := held.expected) is not None:
            held.expected = None
            with contextlib.suppress(StoreError), self.open(scope) as view:
                view.corpus(history)

    def _count(self, held: CachedIndex, size: int) -> None:
        with self._lock:
            if self._held.get((held.store, held.spaces)) is held:
                self._bytes += size - held.counted_bytes
                held.counted_bytes = size
            while self._bytes > self._most_bytes and len(self._held) > 1:
                self._bytes -= self._held.popitem(last=False)[1].counted_bytes

    def drop(self, store: Store, space: str) -> None:
        with self._lock:
            keys = [key for key in self._held if key[0] is store and space in key[1]]
            dropped = [self._held.pop(key) for key in keys]
            self._bytes -= sum(held.counted_bytes for held in dropped)
        for held in dropped:
            with held.lock:
                held.index, held.views = None, []
        self.own_writes.take([space])
        saved.remove(store, space)
        words.clear_cache()

    def close(self) -> None:
        with self._lock:
            everything, self._held, self._bytes = self._held, OrderedDict(), 0
        for held in everything.values():
            with held.lock, contextlib.suppress(StoreError):
                held.save(when_new=1 / 200)
                if held.index and held.saved_items and len(held.spaces) == 1:
                    saved.check(held.index, held.store, *held.spaces)


def _key(scope: Scope) -> _Key:
    return scope.store, tuple(head.id for head in scope.heads)
