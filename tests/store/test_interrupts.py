"""A signal inside the Neo4j driver reaches the program as its own handler raised it."""

import signal
import sys

import pytest

from graphmem.store.interrupts import cancelling


def test_a_signal_that_comes_as_the_handlers_are_put_back_is_not_changed(monkeypatch):
    def handler(*_):
        sys.exit(3)

    def struck(number):
        monkeypatch.undo()
        signal.raise_signal(signal.SIGTERM)

    before = signal.signal(signal.SIGTERM, handler)
    try:
        with pytest.raises(BaseException, match="3") as raised, cancelling():
            monkeypatch.setattr(signal, "getsignal", struck)
        assert (raised.type, signal.getsignal(signal.SIGTERM)) == (SystemExit, handler)
    finally:
        signal.signal(signal.SIGTERM, before)
