"""Ends a Neo4j write that waits for a lock whose holder has stopped.

The server would let it wait for ever, and a client can limit only a whole transaction's time,
which would also end long ones that are at work.
"""

import re
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from graphmem.errors import StoreError
from graphmem.store.base import Row
from graphmem.store.holders import suspended, this_process

_LOOKS = 10
_TRANSACTIONS = (
    "SHOW TRANSACTIONS "
    "YIELD transactionId, metaData, status, clientAddress, currentQueryId, pageHits"
)


@contextmanager
def watching(ask: Callable[..., list[Row]], what: str, timeout: float) -> Iterator[dict[str, str]]:
    """Yields the metadata by which the block's transaction is known. `ask` runs any Cypher."""
    mine = {"graphmem": this_process(), "write": uuid.uuid4().hex}
    done = threading.Event()
    holders: list[str] = []

    def watch() -> None:
        before, looks = None, 0
        while not done.wait(timeout / _LOOKS):
            with suppress(StoreError):
                own, holder = _blocked(ask(_TRANSACTIONS), mine)
                before, looks = holder, looks + 1 if holder == before else 0
                if holder and looks >= _LOOKS:
                    holders.append(holder["metaData"].get("graphmem", holder["clientAddress"]))
                    ask("TERMINATE TRANSACTIONS $id", id=own)

    try:
        threading.Thread(target=watch, daemon=True).start()
        yield mine
    except StoreError:
        if holders:
            raise suspended(what, holders[0], timeout) from None
        raise
    finally:
        done.set()


def _blocked(transactions: list[Row], metadata: dict[str, str]) -> tuple[str | None, Row | None]:
    """The id of the transaction with this metadata, and the one that it waits for."""
    for own in (row for row in transactions if row["metaData"] == metadata):
        ids = re.findall(r"[\w.-]+-transaction-\d+", own["status"])
        return own["transactionId"], next(
            (t for t in transactions if t["transactionId"] in ids), None
        )
    return None, None
