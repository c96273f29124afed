"""The parts whose cost must grow linearly, each with its usual size and its inputs."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from bench.limits import inputs
from bench.limits.inputs import Shape, open_memory, read_through
from bench.limits.measure import Case, Work
from graphmem.ingest.offline import OfflineExtractor
from graphmem.language.redact import redact
from graphmem.protocols import ExtractionRequest, Turn
from graphmem.temporal.phrases import find, resolve

_SAID = datetime(2024, 6, 12, tzinfo=UTC)


def _phrases(text: str) -> None:
    for start, end in [(0, len(text)), *find(text)]:
        resolve(text[start:end], _SAID)


def _extract(text: str) -> None:
    turn = Turn(index=0, role="user", speaker="user", text=text, at=_SAID)
    OfflineExtractor().extract(ExtractionRequest(turns=[turn]))


def _on_text(work: Callable[[str], object], shape: Shape, _: Path, size: int) -> Work:
    return partial(work, shape.text(size))


def _on_texts(work: Callable[[str], object]) -> dict[str, Case]:
    shapes = inputs.TEXTS | inputs.SENTENCES
    return {name: partial(_on_text, work, shape) for name, shape in shapes.items()}


def _read(shape: Shape, folder: Path, size: int, zipped: bool = False) -> Work:
    return partial(read_through, shape.write(folder, size, zipped=zipped))


def _add(shape: Shape, folder: Path, size: int) -> Work:
    return partial(open_memory(folder).add, shape.text(size), at=_SAID)


def _add_turns(folder: Path, size: int) -> Work:
    return partial(open_memory(folder).add, Shape(inputs.CHAT).text(size).splitlines(), at=_SAID)


def warm_up() -> None:
    """Load the tables and patterns once, so that no measurement pays for them."""
    for work in (redact, _phrases, _extract):
        work(inputs.CHAT)
    resolve("Xyzzy", _SAID)


# Each measurement opens a store, so `add` gets the texts that give most facts, and a mixture.
_FULL_OF_FACTS = (
    *("ordinary chat", "relatives", "one fact, repeated", "one slot, many values"),
    *("corrections", "decisions"),
)
_MIXTURE = Shape("".join(f"{shape.text(350)}.\n" for shape in inputs.TEXTS.values()))
_ADDS: dict[str, Case] = {
    **{name: partial(_add, inputs.TEXTS[name]) for name in _FULL_OF_FACTS},
    "many turns": _add_turns,
    "every hostile sentence": partial(_add, _MIXTURE),
    "one word": partial(_add, inputs.TEXTS["one word"]),
}

PARTS: dict[str, tuple[int, dict[str, Case]]] = {
    "readers": (90_000, {name: partial(_read, shape) for name, shape in inputs.FILES.items()}),
    "redaction": (90_000, _on_texts(redact)),
    "time-phrases": (10_000, _on_texts(_phrases)),
    "offline": (10_000, _on_texts(_extract)),
    "add": (10_000, _ADDS),
}

EXPORTS: dict[str, Case] = {
    "ChatGPT": partial(_read, inputs.CHATGPT),
    "ChatGPT, zipped": partial(_read, inputs.CHATGPT, zipped=True),
    "JSON Lines": partial(_read, inputs.JSON_LINES),
    "CSV": partial(_read, inputs.CSV),
}
