"""Plays one random script in two spaces, so that what a reader sees in each can be compared.

The reader is "bo". Steps marked `hidden` are the private writes of others. Ids, revision numbers
and the wall clock differ between any two runs, so they are replaced by what they stand for.
"""

import io
import json
import random
import re
import zlib
from bisect import bisect_right
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from pydantic_core import to_jsonable_python

from graphmem import Candidate, GraphmemError, Mention
from graphmem.ingest.offline import OfflineExtractor

PEOPLE = ["Al", "Alan", "Mia"]
CITIES = ["Oslo", "Rome", "Lima"]
KINDS = ["handoff", "handoff", "lesson", "decision", "hazard"]
QUESTIONS = ["Where does Al live?", "Oslo Rome mascot", "Where did I live before?", "Any handoff?"]
_BOOKKEEPING = {"revision", "number", "heard", "valid_at", "known_at", "tokens"}
_HEAD_ONLY = {"epoch", "hasOverlays", "hasAliases", "seal", "expiredEdges"}


class Listener:
    """The offline extractor with aliases, summaries and a rejection. It keeps its requests."""

    def __init__(self):
        self.requests, self._offline = [], OfflineExtractor()

    def extract(self, request):
        self.requests.append(request)
        text, found = " ".join(turn.text for turn in request.turns), self._offline.extract(request)
        pairs = re.findall(r"(\w+), also called (\w+)", text)
        invented = Candidate(text=f"Nine penguins sold Atlantis to {text.split()[-1]}")
        notes = [Candidate(text=f"{a} is also called {b}.", kind="note") for a, b in pairs]
        changes = {
            "facts": found.facts + notes + [invented] * ("Reject" in text),
            "entities": found.entities + [Mention(name=a, aliases=[b]) for a, b in pairs],
            "summary": f"They said: {text}",
        }
        return found.model_copy(update=changes)


class WordEmbedder:
    name = "test-words"

    def embed(self, texts):
        vectors = [[0.1] * 16 for _ in texts]
        for vector, text in zip(vectors, texts, strict=True):
            for word in re.findall(r"\w+", text.lower()):
                vector[zlib.crc32(word.encode()) % 16] += 1
        return vectors


@dataclass
class Step:
    """A call. An argument that is a `Step` stands for the id of the fact that it made."""

    number: int
    actor: str
    private: bool
    call: str
    args: tuple
    options: dict

    @property
    def hidden(self):
        return self.private and self.actor != "bo"


def script(seed, length):
    rng, steps = random.Random(seed), []
    for number in range(length):
        actor, private = rng.choice(["ada", "ada", "bo", "cy"]), rng.random() < 0.5
        facts = [s for s in steps if s.call == "remember"]
        own = [s for s in facts if s.private == private and (s.actor == actor or not private)]
        readable = own + [s for s in facts if private and not s.private]
        call, args, options = _call(rng, private, own, readable, number)
        steps.append(Step(number, actor, private, call, args, options))
    return steps


def _call(rng, private, own, readable, number):
    who, other = rng.sample(PEOPLE, 2)
    city, roll = rng.choice(CITIES), rng.random()
    said = {"at": f"202{rng.randrange(5)}-0{rng.randint(1, 9)}-15"}
    said["visibility"] = "private" if private else "team"
    if roll < 0.2:
        text = rng.choice(
            [
                f"I live in {city}.",
                f"{who} lives in {city}. It rains there.",
                f"{who}, also called {other}, likes {city}.",
                f"I no longer live in {city}. Reject this.",
            ]
        )
        return "add", (text,), said | {"session_id": rng.choice("xy")}
    if roll < 0.35 and own:
        target = rng.choice(own)
        fitting = {"handoff": ["take"] * 2, "lesson": ["promote"] * 2}
        call = rng.choice(["end", "retract", *fitting.get(target.options.get("kind"), [])])
        return call, (target,), {}
    if roll < 0.5 and not private:
        return rng.choice(
            [
                ("snapshot", (f"snapshot {number}",), {}),
                ("merge", (who, other), {}),
                ("unmerge", (who,), {}),
                ("forget", (timedelta(),), {"dry_run": False, "limit": 1}),
            ]
        )
    if readable and rng.random() < 0.4:
        said[rng.choice(["supersedes", "corrects", "extends", "derives"])] = rng.choice(readable)
    if rng.random() < 0.4:
        checks = [{"question": rng.choice(QUESTIONS), "must_avoid": [city]}]
        details = {"kind": rng.choice(KINDS), "checks": checks}
        return "remember", (f"Task {number}: visit {who} in {city}.",), said | details
    triple = {"subject": rng.choice([who, who.upper()]), "value": city}
    triple |= {"predicate": rng.choice(["residence", "mascot"])}
    triple |= {"many": rng.choice([None, None, True, False])}
    return "remember", (f"{who} has {triple['predicate']} {city}.",), said | triple


class World:
    def __init__(self, open_memory, space):
        self._extractor = Listener()
        self._memory = open_memory(space=space, llm=self._extractor, embedder=WordEmbedder())
        self._made, self._starts, self._numbers, self._witnessed = {}, [], [], []

    def play(self, steps):
        for step in steps:
            if not step.hidden:
                self._starts.append(datetime.now(UTC))
                self._numbers.append(step.number)
            self._extractor.requests.clear()
            result = _tried(self._run, step)
            if step.call == "remember" and not isinstance(result, str):
                self._made[step.number] = result.id
            if not step.hidden:
                seen = result if step.actor == "bo" else None
                self._witnessed.append([step.number, seen, *self._extractor.requests])
        return self

    def witnessed(self):
        """What the reader's own writes returned, and what was sent to the extractor."""
        return [self._plain(entry) for entry in self._witnessed]

    def seen_by(self, reader):
        memory = self._memory.in_space(self._memory.space, actor=reader)
        graph, export = memory.to_networkx(), io.StringIO()
        memory.export(export)
        views = [memory, memory.as_of("2022")]
        views += [memory.as_of(snapshot=snapshot) for snapshot in memory.snapshots()[:1]]
        seen = {
            "facts": [memory.facts(), *(memory.facts(name) for name in PEOPLE)],
            "history": [memory.history(), *(memory.history(name, "residence") for name in PEOPLE)],
            "past": [memory.as_of("2022").facts(), memory.as_of("2022").context(QUESTIONS[0])],
            "values": [memory.facts(value=city) for city in CITIES],
            "during": memory.facts(during=("2021", "2023")),
            "entities": [view.entities() for view in views],
            "neighbours": [v.neighbours(n, depth=2) for v in views for n in (*PEOPLE, *CITIES)],
            "paths": [view.paths("Al", name) for view in views for name in ("Mia", *CITIES)],
            "sessions": [view.sessions() for view in views],
            "session": [_tried(view.session, name) for view in views for name in "xy"],
            "passages": [_tried(view.passages, name) for view in views for name in "xy"],
            "why": [memory.why(fact.id) for fact in memory.history()[::2]],
            "search": [memory.search(q, history=h) for q in QUESTIONS for h in (False, True)],
            "context": [memory.context(q, budget=400, session_id="x") for q in QUESTIONS],
            "profile": [memory.profile(name) for name in ("user", *PEOPLE)],
            "briefing": [memory.briefing(), memory.briefing(budget=250)],
            "snapshots": [(s, memory.as_of(snapshot=s).briefing()) for s in memory.snapshots()],
            "diff": [memory.diff(point) for point in ("2021", *memory.snapshots())],
            "log": [memory.log(limit=None), memory.log(limit=3)],
            "checks": [memory.check(), *(memory.ablate(f.id) for f in memory.facts()[:1])],
            "rejected": memory.rejected(),
            "forget": memory.forget(timedelta()),
            "erase": [_tried(_erasure, memory, name) for name in PEOPLE],
        }
        unordered = {
            "graph": [*graph.nodes(data=True), *graph.edges(keys=True)],
            "export": map(json.loads, export.getvalue().splitlines()),
        }
        return {path: self._plain(result) for path, result in seen.items()} | {
            path: sorted(json.dumps(self._plain(item), sort_keys=True) for item in items)
            for path, items in unordered.items()
        }

    def _run(self, step):
        def given(value):
            return self._made.get(value.number, "none") if isinstance(value, Step) else value

        call = getattr(self._memory.in_space(self._memory.space, actor=step.actor), step.call)
        return call(*map(given, step.args), **{k: given(v) for k, v in step.options.items()})

    def _plain(self, result):
        text = json.dumps(_without_bookkeeping(to_jsonable_python(result)))
        names = {fact_id: f"fact of step {number}" for number, fact_id in self._made.items()}
        text = re.sub(r"\b[0-9a-f]{20}\b", lambda found: names.get(found[0], "ID"), text)
        text = re.sub(r"\d{4}-[\d-]{5}T[\d:.]+(?:Z|\+00:00)", self._step_at, text)
        return json.loads(text.replace(self._memory.space, "SPACE"))

    def _step_at(self, found):
        moment = datetime.fromisoformat(found[0])
        if self._starts[0] <= moment <= datetime.now(UTC):
            return f"step {self._numbers[bisect_right(self._starts, moment) - 1]}"
        return found[0]


def _erasure(memory, name):
    return memory.erase(entity=name, dry_run=True)


def _tried(call, *args, **options):
    try:
        return call(*args, **options)
    except GraphmemError as error:
        return f"{type(error).__name__}: {error}"


def _without_bookkeeping(value):
    if isinstance(value, dict):
        kept = value.keys() - _BOOKKEEPING - _HEAD_ONLY
        return {key: _without_bookkeeping(value[key]) for key in kept}
    return list(map(_without_bookkeeping, value)) if isinstance(value, list) else value
