"""Runs the behaviour tests through a real `graphmem serve` on loopback, as a third store.

A test opens a local `Memory` with the models that it wants, and gets a client of a server that
answers from that `Memory`.
"""

import functools
import itertools
from contextlib import contextmanager
from contextvars import ContextVar

LOCAL_ONLY = (
    # They open the store, or a server, for themselves.
    "tests/bench/",
    "tests/cli/",
    "tests/serve/",
    "tests/store/",
    "tests/test_aio.py",
    # They are about models, whose failures a server keeps to its log.
    "tests/providers/",
    "tests/ingest/test_documents.py::test_the_text_is_kept_when_extraction_fails",
    "tests/ingest/test_extraction.py",
    "tests/ingest/test_pipeline.py",
    "tests/ingest/test_remember_many.py::test_a_keyed_call_embeds",
    "tests/ingest/test_resuming.py",
    "tests/query/test_shared_spaces.py::test_vectors_of_either_space",
    # They are about the store's files and records.
    "tests/ledger/test_costs.py",
    "tests/ledger/test_export.py",
    "tests/ledger/test_invariants.py",
    "tests/ledger/test_stretches.py",
    "tests/ledger/test_upgrade.py",
    "tests/ledger/test_verify.py",
    "tests/query/test_diff.py",
    "tests/search/test_search.py::test_a_write_between_searches",
    # They are slow, and put many cases through calls that other tests send.
    "tests/agents/test_langgraph.py::test_it_agrees",
    "tests/ingest/test_changes.py",
    "tests/ingest/test_names.py",
    "tests/ledger/test_erase",
    "tests/query/test_status.py::test_all_reads_agree",
    "tests/query/test_visibility.py::test_a_reader_sees_the_same",
    "tests/temporal/test_timeline.py::test_a_store_agrees",
)
"""The tests that are not generated for the server, by the start of their ids."""

_NOBODY = "(nobody)"
"""A token always has an actor. This one stands for none, which most tests use."""
_ON_THE_STORE = "verify", "export", "import_", "reindex", "tokens", "missing_indexes", "page_feed"
_answering = ContextVar("answering")


def runs(test_id):
    return not test_id.startswith(LOCAL_ONLY)


class _Served:
    """The server's `Memory`: for each request, the one that the start of its path names."""

    def __getattr__(self, name):
        return getattr(_answering.get(), name)

    def in_space(self, name, *, actor):
        memory = _answering.get().in_space(name)
        memory._actor = None if actor == _NOBODY else actor
        return memory


def served(idle):
    """Yields a function from a `Memory` on `idle`'s store to a client for it."""
    from graphmem.client.remote import RemoteMemory
    from graphmem.serve.app import create_app
    from tests.support.http_server import listening

    app, opened, numbers = create_app(_Served()), {}, itertools.count()

    async def by_prefix(scope, receive, send):
        if scope["type"] == "http":
            _, number, path = scope["path"].split("/", 2)
            _answering.set(opened[number])
            scope = scope | {"path": f"/{path}"}
        await app(scope, receive, send)

    @functools.cache
    def token(actor):
        return idle.tokens().create(actor or _NOBODY, spaces=None, role="operator")[0]

    class Client(RemoteMemory):
        """Takes another token for another actor, and does an operator's work on the store."""

        def __init__(self, address, local):
            super().__init__(address, space=local.space, token=token(local.actor))
            self._local, self._actor, self._others = local, local.actor, {local.actor: self}

        def in_space(self, name, *, actor=None, also=()):
            actor = actor if actor is not None else self.actor
            local = self._local.in_space(name, actor=actor, also=also)
            if actor not in self._others:
                self._others[actor] = Client(self._address, local)
            other = RemoteMemory.in_space(self._others[actor], name, also=also)
            other._local = local
            return other

        def close(self):
            if self._owner:
                for client in self._others.values():
                    RemoteMemory.close(client)
                self._local.close()

    for name in *_ON_THE_STORE, "_engine":
        setattr(Client, name, property(lambda self, name=name: getattr(self._local, name)))

    @contextmanager
    def client_of(local):
        number = str(next(numbers))
        opened[number] = local
        with Client(f"{url}/{number}", local) as client:
            yield client
        del opened[number]

    with listening(by_prefix) as url:
        yield client_of
