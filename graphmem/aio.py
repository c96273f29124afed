"""`Memory` for asyncio: the same methods, run on worker threads so that the loop never waits."""

import asyncio
import contextvars
import functools
import inspect
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import datetime
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from graphmem import forks
from graphmem.errors import InputError, StoreError
from graphmem.handle import DEFAULT_SPACE, SpaceHandle
from graphmem.memory import Memory
from graphmem.model import Diff, Receipt, Snapshot
from graphmem.temporal.instants import When
from graphmem.view import Reader, View

__all__ = ["AsyncMemory", "AsyncView"]

P = ParamSpec("P")
R = TypeVar("R")
_Method = Callable[Concatenate[Any, P], R]
_Call = Coroutine[Any, Any, R]

_THREADS = 64


class _Workers:
    """One `Memory`, opened at its first use, and the threads that call it.

    They are not the loop's own executor, which slow model calls would starve.
    """

    def __init__(self, open_memory: Callable[[], Memory]) -> None:
        self._open, self._opening = open_memory, forks.Lock()
        self.opened: Memory | None = None
        forks.per_process(self._start)

    def _start(self) -> None:
        self._pool = ThreadPoolExecutor(_THREADS, "graphmem")
        self._pending_views: set[Future[View]] = set()

    def memory(self) -> Memory:
        with self._opening:
            if self.opened is None:
                self.opened = self._open()
            return self.opened

    def submit(self, work: Callable[[], R]) -> Future[R]:
        views = self._pending_views.copy()

        def run() -> R:
            wait(views)
            return work()

        try:
            return self._pool.submit(contextvars.copy_context().run, run)
        except RuntimeError as error:
            raise StoreError("this AsyncMemory is closed") from error

    def submit_view(self, work: Callable[[], View]) -> Future[View]:
        """Start making a view. Later calls wait for it, so that it never sees their writes."""
        future = self.submit(work)
        self._pending_views.add(future)
        future.add_done_callback(self._pending_views.discard)
        return future

    async def close(self) -> None:
        def finish() -> None:
            self._pool.shutdown()
            if self.opened:
                self.opened.close()

        self._pool.shutdown(wait=False)
        await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, finish))


def _own(reader: Reader, method: _Method[P, R]) -> Callable[P, R]:
    """The reader's version of a method: a server's `Memory` has its own."""
    bound: Callable[P, R] = getattr(reader, method.__name__)
    return bound


def _threaded(method: _Method[P, R]) -> _Method[P, _Call[R]]:
    @functools.wraps(method)
    async def call(self: "_AsyncReader", /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await self._run(lambda reader: _own(reader, method)(*args, **kwargs))

    return call


def _stoppable(method: _Method[P, R]) -> _Method[P, _Call[R]]:
    """For a method that reports `progress`: once cancelled, it stops at its next report."""

    @functools.wraps(method)
    async def call(self: "_AsyncReader", /, *args: P.args, **kwargs: P.kwargs) -> R:
        abandoned, report = threading.Event(), kwargs.get("progress")

        def progress(receipt: Receipt) -> None:
            if abandoned.is_set():
                raise asyncio.CancelledError
            if callable(report):
                report(receipt)

        kwargs["progress"] = progress
        try:
            return await self._run(lambda memory: _own(memory, method)(*args, **kwargs))
        finally:
            abandoned.set()

    return call


def _making_a_view(method: _Method[P, View]) -> "_Method[P, AsyncView]":
    @functools.wraps(method)
    def call(self: "_AsyncReader", /, *args: P.args, **kwargs: P.kwargs) -> "AsyncView":
        view = self._workers.submit_view(lambda: _own(self._sync(), method)(*args, **kwargs))
        return AsyncView(self._workers, self._space, view)

    return call


def _with_signature_of(method: _Method[P, R]) -> Callable[[Callable[..., R]], _Method[P, R]]:
    return lambda function: functools.update_wrapper(function, method, assigned=())


class _AsyncReader(ABC):
    _workers: _Workers
    _space: str

    @abstractmethod
    def _sync(self) -> Reader:
        """The object behind this one. It may block, so it is for worker threads."""

    async def _run(self, work: Callable[[Any], R]) -> R:
        return await asyncio.wrap_future(self._workers.submit(lambda: work(self._sync())))

    @property
    def space(self) -> str:
        return self._space

    as_of = _making_a_view(Reader.as_of)
    facts = _threaded(Reader.facts)
    history = _threaded(Reader.history)
    why = _threaded(Reader.why)
    entities = _threaded(Reader.entities)
    neighbours = _threaded(Reader.neighbours)
    paths = _threaded(Reader.paths)
    sessions = _threaded(Reader.sessions)
    session = _threaded(Reader.session)
    passages = _threaded(Reader.passages)
    search = _threaded(Reader.search)
    context = _threaded(Reader.context)
    profile = _threaded(Reader.profile)
    briefing = _threaded(Reader.briefing)
    check = _threaded(Reader.check)
    ablate = _threaded(Reader.ablate)
    log = _threaded(Reader.log)
    snapshots = _threaded(Reader.snapshots)
    rejected = _threaded(Reader.rejected)
    to_networkx = _threaded(Reader.to_networkx)
    cypher = _threaded(Reader.cypher)
    run_cypher = _threaded(Reader.run_cypher)
    chat_model = _threaded(Reader.chat_model)

    async def diff(
        self,
        a: "When | Snapshot | View | AsyncView",
        b: "When | Snapshot | View | AsyncView | None" = None,
    ) -> Diff:
        """What was added, replaced and ended from `a` to `b`, which defaults to now."""
        return await self._run(
            lambda reader: _own(reader, Reader.diff)(_point(a), None if b is None else _point(b))
        )


class AsyncView(_AsyncReader):
    """A `View` for asyncio. Await its methods, or await it to read `valid_at` and `known_at`."""

    def __init__(self, workers: _Workers, space: str, pending: Future[View]) -> None:
        self._workers, self._space, self._pending = workers, space, pending
        self._view: View | None = None

    @property
    def valid_at(self) -> datetime:
        return self._awaited().valid_at

    @property
    def known_at(self) -> datetime:
        return self._awaited().known_at

    def __await__(self) -> Generator[Any, None, Self]:
        return self._run(lambda _: self).__await__()

    def __repr__(self) -> str:
        return f"Async{self._view!r}" if self._view else f"AsyncView(space={self._space!r})"

    def _sync(self) -> View:
        self._view = self._pending.result()
        return self._view

    def _awaited(self) -> View:
        if self._view is None:
            raise InputError("await the view before reading its times: `await memory.as_of(...)`")
        return self._view


def _point(point: When | Snapshot | View | AsyncView) -> When | Snapshot | View:
    return point._sync() if isinstance(point, AsyncView) else point


class AsyncMemory(SpaceHandle, _AsyncReader):
    """A `Memory` whose methods are awaited; `as_of` and `in_space` need not be.

    It takes `Memory`'s arguments, and opens the store at `async with` or at its first call.
    A cancelled call that has not started is dropped. One that has started finishes on its thread,
    so a write is whole or absent; send it again with the same `key` to find out which.
    """

    @_with_signature_of(Memory.__init__)
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        inspect.signature(Memory).bind(*args, **kwargs)
        super().__init__(kwargs.get("space", DEFAULT_SPACE), kwargs.get("actor"))
        self._workers = _Workers(functools.partial(Memory, *args, **kwargs))

    @property
    def actor(self) -> str | None:
        """On a server it is the token's, which is known once this is open."""
        opened = self._workers.opened
        return self._actor or (opened.actor if opened else None)

    add = _threaded(Memory.add)
    add_document = _threaded(Memory.add_document)
    withdraw_document = _threaded(Memory.withdraw_document)
    add_many = _stoppable(Memory.add_many)
    flush = _stoppable(Memory.flush)
    flush_all = _stoppable(Memory.flush_all)
    reextract = _stoppable(Memory.reextract)
    remember = _threaded(Memory.remember)
    remember_many = _threaded(Memory.remember_many)
    add_record = _threaded(Memory.add_record)
    end = _threaded(Memory.end)
    retract = _threaded(Memory.retract)
    take = _threaded(Memory.take)
    promote = _threaded(Memory.promote)
    merge = _threaded(Memory.merge)
    unmerge = _threaded(Memory.unmerge)
    snapshot = _threaded(Memory.snapshot)
    forget = _threaded(Memory.forget)
    restore = _threaded(Memory.restore)
    erase = _threaded(Memory.erase)
    reindex = _threaded(Memory.reindex)
    verify = _threaded(Memory.verify)
    export = _threaded(Memory.export)
    import_ = _threaded(Memory.import_)
    page_feed = _threaded(Memory.page_feed)
    spaces = _threaded(Memory.spaces)
    info = _threaded(Memory.info)
    pending = _threaded(Memory.pending)
    missing_indexes = _threaded(Memory.missing_indexes)
    tokens = _threaded(Memory.tokens)

    async def close(self) -> None:
        """Wait for the calls already made, then release the store. Cancelling does not stop it."""
        if self._owner:
            await self._workers.close()

    async def __aenter__(self) -> Self:
        try:
            return await self._run(lambda _: self)
        except BaseException:
            await self.close()
            raise

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def _sync(self) -> Memory:
        return self._workers.memory().in_space(self._space, actor=self._actor, also=self._also)


async def in_thread(target: Reader | _AsyncReader, work: Callable[[Any], R]) -> R:
    """For adapters: run `work` on a thread, with the `Memory` or `View` behind `target`."""
    if isinstance(target, _AsyncReader):
        return await target._run(work)
    return await asyncio.to_thread(work, target)


def blocking(target: Reader | _AsyncReader) -> Any:
    """For adapters: the `Memory` or `View` behind `target`."""
    return target._sync() if isinstance(target, _AsyncReader) else target
