"""The Neo4j adapter, over the official driver."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import neo4j
from neo4j import exceptions, graph

from graphmem import forks
from graphmem.errors import ConfigError, InputError, StoreError
from graphmem.settings import Settings
from graphmem.store.base import Row, Runner, Store, T, query_text
from graphmem.store.blocked import watching
from graphmem.store.guard import check_read_only
from graphmem.store.holders import lock_timeout
from graphmem.store.interrupts import cancelling
from graphmem.store.line import Line
from graphmem.store.private import cache_folder
from graphmem.text import digest

_RETRY_SECONDS = 20.0
_PLAIN = (str, int, float, bool, type(None))


class Neo4jStore(Store):
    def __init__(self, address: str) -> None:
        url = urlsplit(address)
        host = url.netloc.rpartition("@")[2]
        if "@" in url.path + url.query + url.fragment:
            raise ConfigError("put the Neo4j password in NEO4J_PASSWORD, not in the address")
        settings = Settings()
        self._user = unquote(url.username or "") or settings.neo4j_username
        password = unquote(url.password or "") or settings.neo4j_password.get_secret_value()
        self._database = url.path.strip("/") or settings.neo4j_database
        self.address = f"{url.scheme}://{host}" + (f"/{self._database}" if self._database else "")
        self.cache_dir = cache_folder("index") / digest(self.address)
        self._connect = partial(
            neo4j.GraphDatabase.driver,
            f"{url.scheme}://{host}" + (f"?{url.query}" if url.query else ""),
            auth=(self._user, password) if password else None,
            connection_timeout=10.0,
            max_transaction_retry_time=_RETRY_SECONDS,
            initial_retry_delay=0.1,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
        self._patience = lock_timeout()
        self._seen: list[str] = []
        self._line = Line()
        self._closed = False
        try:
            _ = url.port  # The driver would take any word for the name of a service.
            forks.per_process(self._start)
        except (ValueError, exceptions.DriverError):
            raise ConfigError(f"{url.scheme}://… is not a valid Neo4j host and port") from None
        try:
            with self._errors():
                self._driver.verify_connectivity()
        except BaseException as error:
            self.close()
            if isinstance(error, ValueError):  # The driver's word for a host it cannot look up.
                raise StoreError(f"cannot reach Neo4j at {self.address}: {error}") from None
            raise

    def _start(self) -> None:
        """A forked child that used its parent's sockets would read the parent's replies."""
        if self._closed:
            return
        self._driver = self._connect()
        # Every session waits for the commits that any other has seen, on whichever member it lands.
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager(
            neo4j.Bookmarks.from_raw_values(self._seen),
            bookmarks_consumer=partial(_keep, self._seen),
        )

    def read(self, query: str, /, **params: Any) -> list[Row]:
        with self._errors(), self._session(neo4j.READ_ACCESS) as session:
            # An auto-commit query is one round trip, where a managed transaction is three.
            try:
                return _run(session, query, params)
            except (exceptions.Neo4jError, exceptions.DriverError) as error:
                if not error.is_retryable():
                    raise
            return session.execute_read(_run, query, params)

    def write(self, work: Callable[[Runner], T], space: str = "") -> T:
        def transaction(tx: neo4j.ManagedTransaction) -> T:
            def run(query: str, /, **params: Any) -> list[Row]:
                in_line = space and query == "write/lock"
                with self._line.joined(tx, metadata) if in_line else nullcontext():
                    return _run(tx, query, params)

            return work(run)

        with (
            watching(self._ask, f"a lock in Neo4j at {self.address}", self._patience) as metadata,
            self._errors(),
            self._session(neo4j.WRITE_ACCESS) as session,
        ):
            metadata["line"] = digest(self._database, space)
            return session.execute_write(neo4j.unit_of_work(metadata=metadata)(transaction))

    def read_still(self, space: str, work: Callable[[Runner], T]) -> T:
        def locked(run: Runner) -> T:
            run("write/lock", space=space, key="")
            return work(run)

        try:
            return self.write(locked, space)
        except StoreError:
            # The database takes no writes, or the lock's holder has stopped. So it may stand still.
            before, result = self.read("read/head", space=space), work(self.read)
            if before != self.read("read/head", space=space):
                raise
            return result

    def cypher(
        self, text: str, params: Mapping[str, Any], *, timeout: float, limit: int | None
    ) -> list[Row]:
        check_read_only(text)
        with self._errors(), self._session(neo4j.READ_ACCESS) as session:
            try:
                with session.begin_transaction(timeout=timeout) as tx:
                    result = tx.run(text, _sent(dict(params)))
                    rows = [_received(dict(record)) for record in islice(result, limit)]
                    if not rows and (plan := result.consume().plan):
                        rows = [{"plan": plan["args"].get("string-representation")}]
                    return rows
            except (TypeError, ValueError, OverflowError) as error:
                raise InputError(f"a parameter cannot be sent: {error}") from None
            except exceptions.ClientError as error:
                if "TimedOut" in (error.code or ""):
                    raise InputError(f"the query timed out after {timeout:g} s") from None
                if isinstance(error, exceptions.AuthError):
                    raise
                raise InputError(f"Cypher error: {error.message}") from None

    def create_schema(self) -> None:
        script = re.sub(r"//.*", "", query_text("schema/neo4j"))
        statements = [statement for statement in script.split(";") if statement.strip()]

        def create(tx: neo4j.ManagedTransaction) -> None:
            for statement in statements:
                tx.run(statement).consume()

        with self._errors(), self._session(neo4j.WRITE_ACCESS) as session:
            for attempts_left in reversed(range(30)):
                try:
                    session.execute_write(create)
                    break
                except (exceptions.ClientError, exceptions.DatabaseError) as error:
                    # Another process is creating the same schema.
                    if ".Schema." not in (error.code or "") or not attempts_left:
                        raise
                    time.sleep(0.5)
            session.run("CALL db.awaitIndexes(600)").consume()

    def missing_schema(self) -> list[str]:
        with self._errors(), self._session(neo4j.READ_ACCESS) as session:
            online = session.run("SHOW INDEXES YIELD name, state WHERE state = 'ONLINE'").value()
        declared = re.findall(r"(\w+) IF NOT EXISTS", query_text("schema/neo4j"))
        return sorted(set(declared) - set(online))

    def close(self) -> None:
        self._closed = True
        self._driver.close()

    def _cache_dirs(self) -> list[Path]:
        """One database has many addresses: by name or by number, with routing or without."""
        return list(cache_folder("index").glob("*"))

    def _ask(self, text: str, **params: Any) -> list[Row]:
        """Ask the member that takes the writes."""
        with self._errors(), self._session(neo4j.WRITE_ACCESS) as session:
            return session.run(text, params).data()

    def _session(self, mode: str) -> neo4j.Session:
        return self._driver.session(
            database=self._database, default_access_mode=mode, bookmark_manager=self._bookmarks
        )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            with cancelling():
                yield
        except exceptions.AuthError:
            raise StoreError(
                f"Neo4j at {self.address} refused the password for user {self._user!r}: "
                "check NEO4J_USERNAME and NEO4J_PASSWORD"
            ) from None
        except exceptions.IncompleteCommit:
            raise StoreError(
                f"the connection to Neo4j at {self.address} was lost during a commit, which may "
                "or may not have been applied; a write with a `key` is safe to repeat"
            ) from None
        except (exceptions.ServiceUnavailable, exceptions.SessionExpired) as error:
            cause = str(error).splitlines()[0].rstrip(":")
            raise StoreError(f"cannot reach Neo4j at {self.address}: {cause}") from None
        except exceptions.Neo4jError as error:
            raise StoreError(f"Neo4j at {self.address}: {error.message}") from None
        except exceptions.DriverError as error:
            raise StoreError(f"Neo4j at {self.address}: {error}") from None


def _keep(seen: list[str], bookmarks: neo4j.Bookmarks) -> None:
    seen[:] = bookmarks.raw_values


def _run(
    runner: neo4j.Session | neo4j.ManagedTransaction, query: str, params: dict[str, Any]
) -> list[Row]:
    result = runner.run(_with_one_parameter(query), {"given": _sent(params)})
    columns = result.keys()
    return [dict(zip(columns, map(_received, record), strict=True)) for record in result]


@cache
def _with_one_parameter(query: str) -> str:
    """Neo4j plans a query anew for each mix of its parameters' lengths, but not of a map's."""
    return re.sub(r"\$(?=\w)", "$given.", query_text(query))


def _sent(value: Any) -> Any:
    """Times must travel with the offset Z: Cypher orders Z[UTC] and +00:00-by-name after it."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, dict):
        return {key: _sent(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_sent(item) for item in value]
    if isinstance(value, datetime):
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    return value


def _received(value: Any) -> Any:
    if type(value) in _PLAIN:
        return value
    if isinstance(value, dict | graph.Entity):
        return {key: _received(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_received(item) for item in value]
    if isinstance(value, neo4j.time.DateTime):
        return _sent(value.to_native())
    if isinstance(value, graph.Path):
        return [_received(node) for node in value.nodes]
    if isinstance(value, neo4j.time.Date | neo4j.time.Time | neo4j.time.Duration):
        return value.iso_format()
    return value
