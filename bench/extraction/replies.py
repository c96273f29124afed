"""A model's recorded replies: collecting them, and playing them back as an extractor.

A recording is a JSON line with `session` (a digest of its turns), `reply` (what the model wrote)
and `known` (the text of each known fact that it links to, by the id in its prompt). So that the
file holds none of the benchmark's text, each exact quote is given as its offsets in the turn.
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from graphmem import Extraction, InputError
from graphmem.ingest.llm import prompt, wire
from graphmem.ingest.llm.windows import readable
from graphmem.ingest.offline import OfflineExtractor
from graphmem.protocols import ExtractionRequest
from graphmem.text import digest

Recording = dict[str, Any]


def session_key(turns: Iterable[str]) -> str:
    return digest(*(turn.strip() for turn in turns))


def load(path: Path) -> dict[str, Recording]:
    try:
        lines = map(json.loads, path.read_text(encoding="utf-8").splitlines())
        return {line["session"]: line for line in lines}
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} does not hold a recorded reply on each line") from None


def save(path: Path, recordings: Iterable[Recording]) -> None:
    lines = (json.dumps(each, ensure_ascii=False, separators=(",", ":")) for each in recordings)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


class Playback:
    """Gives each session its recorded reply. One that has none is extracted offline."""

    def __init__(self, recordings: dict[str, Recording]) -> None:
        self.recordings = recordings
        self.links = self.links_shown = 0

    def extract(self, request: ExtractionRequest) -> Extraction:
        recording = self.recordings.get(session_key(turn.text for turn in request.turns))
        if recording is None:
            return OfflineExtractor().extract(request)
        texts = {turn.index: turn.text for turn in request.turns}
        facts = [
            fact | {"quote": texts[fact["turn"]][slice(*fact["quote"])]}
            if isinstance(fact.get("quote"), list)
            else fact
            for fact in recording["reply"]["facts"]
        ]
        # A link holds only if this run's prompt would have shown that fact too.
        ids = set(prompt.render(request)[1].values())
        shown = {fact.text: fact.id for fact in request.facts if fact.id in ids}
        handles = {k: shown[text] for k, text in recording["known"].items() if text in shown}
        self.links += len(recording["known"])
        self.links_shown += len(handles)
        return wire.read(json.dumps(recording["reply"] | {"facts": facts}), handles, 0)


class Collector(Playback):
    """Takes a session's reply from `folder`/replies, or else writes its prompt for a model."""

    def __init__(self, recordings: dict[str, Recording], folder: Path) -> None:
        super().__init__(recordings)
        self.folder, self.waiting = folder, 0
        for name in "prompts", "replies", "known":
            (folder / name).mkdir(parents=True, exist_ok=True)

    def extract(self, request: ExtractionRequest) -> Extraction:
        key = session_key(turn.text for turn in request.turns)
        reply, known = (self.folder / name / f"{key}.json" for name in ("replies", "known"))
        if key not in self.recordings and reply.exists():
            texts = json.loads(known.read_text(encoding="utf-8"))
            self.recordings[key] = _recording(key, reply.read_text("utf-8"), texts, request)
        if key in self.recordings:
            return super().extract(request)
        text, handles = prompt.render(request.model_copy(update={"turns": readable(request.turns)}))
        by_id = {fact.id: fact.text for fact in request.facts}
        known.write_text(json.dumps({k: by_id[i] for k, i in handles.items()}), encoding="utf-8")
        (self.folder / "system.txt").write_text(prompt.instructions(request), encoding="utf-8")
        (self.folder / "prompts" / f"{key}.txt").write_text(f"{text}\n", encoding="utf-8")
        self.waiting += 1
        return Extraction()


def _recording(key: str, text: str, known: dict[str, str], request: ExtractionRequest) -> Recording:
    try:
        reply = json.loads(
            text, object_hook=lambda o: {k: v for k, v in o.items() if v is not None}
        )
    except ValueError as error:
        raise InputError(f"the reply {key}.json is not JSON: {error}") from None
    turns = {turn.index: turn.text for turn in request.turns}
    for fact in reply["facts"]:
        if (start := turns.get(fact.get("turn"), "").find(fact.get("quote") or "\0")) >= 0:
            fact["quote"] = [start, start + len(fact["quote"])]
    linked = {k: known[k] for k in re.findall(r'"(k\d+)"', text) if k in known}
    return {"session": key, "known": linked, "reply": reply}
