"""The small nodes that a write finds by a key: each is read once, and all kinds together."""

from collections.abc import Iterable
from typing import Any

from graphmem.store.aliases import predicate_id
from graphmem.store.base import Runner
from graphmem.store.records import Record
from graphmem.store.schema import LABELS

_KEYS = {"Entity": "id", "Predicate": "name", "Overlay": "slot", "Tail": "id"}


class Lookup:
    def __init__(self, run: Runner, space: str) -> None:
        self._run, self._space = run, space
        self._found: dict[tuple[str, str], dict[str, Record]] = {}

    def load(self, **keys: Iterable[str | None]) -> None:
        """Fetch, by label, those keys that are not yet known. It is at most one round trip."""
        wanted = {
            label: [
                key
                for _, key in {_place(label, key) for key in keys.get(label, ()) if key}
                if (label, key) not in self._found
            ]
            for label in _KEYS
        }
        if any(wanted.values()):
            self._found |= {(label, key): {} for label in wanted for key in wanted[label]}
            for row in self._run("read/lookup", space=self._space, **wanted):
                self.note(row["label"], LABELS[row["label"]].model_validate(row["node"]))

    def get(self, label: str, key: str) -> list[Any]:
        if _place(label, key) not in self._found:
            self.load(**{label: [key]})
        return list(self._found[_place(label, key)].values())

    def note(self, label: str, record: Record) -> None:
        """Take in a node that is being written. Those that share its key must have been loaded."""
        if label in _KEYS:
            place = _place(label, getattr(record, _KEYS[label]))
            self._found.setdefault(place, {})[record.id] = record


def _place(label: str, key: str) -> tuple[str, str]:
    """A predicate is asked for by its name, or by the id that a slot has for it."""
    return label, predicate_id(key) if label == "Predicate" else key
