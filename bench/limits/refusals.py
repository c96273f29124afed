"""Inputs far past each limit. Most are endless, or larger than the memory that they are given."""

import io
import json
from collections.abc import Callable
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any

from bench.limits.inputs import Shape, open_memory, read_through
from bench.limits.measure import Case, Work
from graphmem import LimitError, Memory, limits
from graphmem.ingest.readers import read

_HUGE = 100 * limits.MESSAGE_CHARS
_TOO_MANY = [{"role": "user", "content": "Hello"}] * (limits.SESSION_MESSAGES + 1)


class _Endless(io.RawIOBase):
    """A pipe that never closes."""

    def __init__(self, shape: Shape) -> None:
        self._pieces, self._pending = shape.pieces(2**62), b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._pending:
            self._pending = next(self._pieces).encode()
        data, self._pending = self._pending[: len(buffer)], self._pending[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)


def _piped(unit: str, start: str = "") -> Case:
    return lambda *_: lambda: list(read(io.BufferedReader(_Endless(Shape(unit, start)))))


def _called(call: Callable[[Memory, Any], object], argument: Callable[[], object]) -> Case:
    return lambda folder, _: partial(call, open_memory(folder), argument())


def _nested() -> object:
    content: object = "a"
    for _ in range(100_000):
        content = [content]
    return {"role": "user", "content": content}


def _bomb(folder: Path, _: int) -> Work:
    return partial(read_through, Shape(" ").write(folder, 2**31, zipped=True))


def _in_a_file(text: str, folder: Path, _: int) -> Work:
    (folder / "chat").write_text(text)
    return partial(read_through, folder / "chat")


def _posted(folder: Path, _: int) -> Work:
    from fastapi.testclient import TestClient

    from graphmem.serve.app import create_app

    memory = open_memory(folder)
    secret, _token = memory.tokens().create("bench", spaces=[memory.space], role="writer")
    client = TestClient(create_app(memory), "http://127.0.0.1")
    body = json.dumps({"messages": _TOO_MANY})
    headers = {"content-type": "application/json", "authorization": f"Bearer {secret}"}

    def post() -> None:
        reply = client.post("/v1/spaces/default/add", content=body, headers=headers)
        if reply.status_code == 413:
            raise LimitError(reply.text)
        reply.raise_for_status()

    return post


CASES: dict[str, Case] = {
    "a message of 100 MB": _called(Memory.add, lambda: "a" * _HUGE),
    "100,001 messages": _called(Memory.add, lambda: _TOO_MANY),
    "100,001 messages in JSON": partial(_in_a_file, json.dumps({"messages": _TOO_MANY})),
    "100,001 turns of a transcript": partial(_in_a_file, "User: Hello\n" * len(_TOO_MANY)),
    "100,001 messages by REST": _posted,
    "endless messages": _called(Memory.add, lambda: repeat("Hello")),
    "endless long messages": _called(Memory.add, lambda: repeat("a" * limits.MESSAGE_CHARS)),
    "content 100,000 lists deep": _called(Memory.add, _nested),
    "a fact of 100 MB": _called(Memory.remember, lambda: "a" * _HUGE),
    "a search of 100 MB": _called(Memory.search, lambda: "a" * _HUGE),
    "a Cypher query of 100 MB": _called(Memory.cypher, lambda: "RETURN 1" + " " * _HUGE),
    "Cypher 10,000 brackets deep": _called(Memory.cypher, lambda: "RETURN " + "(" * 10_000),
    "endless text": _piped("word "),
    "endless lines": _piped("a\n"),
    "an endless JSON string": _piped("a", '{"content": "'),
    "an endless JSON list": _piped("[],", '{"messages": ['),
    "endless JSON nesting": _piped("["),
    "endless JSON Lines turns": _piped('{"role": "user", "content": "Hello"}\n'),
    "endless CSV rows": _piped("user,Hello\n", "role,text\n"),
    "an endless CSV field": _piped("a\n", 'role,text\nuser,"'),
    "a zip that unpacks to 2 GB": _bomb,
}
