"""Score the validators on a model's proposals: true changes kept, and mistakes stopped.

A case is a JSON line with `id`, `lang`, `group` ("wrong" for a mistake), `known` (a candidate, and
the turn that `said` it), `turns`, `candidate`, `links` (whether the candidate updates the known
fact) and `expect` (the values that should then hold).

A reply is a JSON line with `question_id`, `session` (its place among the question's, by date),
`extraction` and `linked` (the text of each known fact that it links to, by id).
"""

import argparse
import json
import uuid
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.harness.data import haystacks
from bench.longmemeval import locate, parse
from graphmem import Candidate, Extraction, InputError, Memory
from graphmem.protocols import ExtractionRequest

Record = dict[str, Any]
KNOWN, SAID, READ = "2024-01-15", "2024-06-12", "2025-06-12"


class Replay:
    """Proposes the extraction that it was last given. `linked` has the text of each link's fact."""

    def __init__(self) -> None:
        self.extraction = Extraction()
        self.linked: dict[str, str] = {}

    def extract(self, request: ExtractionRequest) -> Extraction:
        by_text = {fact.text: fact.id for fact in request.facts}
        ids = {link: by_text.get(text, link) for link, text in self.linked.items()}

        def relinked(fact: Candidate) -> Candidate:
            links = {"updates": fact.updates, "extends": fact.extends}
            update: Record = {name: ids.get(link or "", link) for name, link in links.items()}
            update["derives"] = [ids.get(link, link) for link in fact.derives]
            return fact.model_copy(update=update)

        facts = list(map(relinked, self.extraction.facts))
        return self.extraction.model_copy(update={"facts": facts})


def _records(path: Path, *fields: str) -> Iterator[Record]:
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        try:
            record = json.loads(line)
            yield {field: record[field] for field in fields}
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path}, line {number}: expected {', '.join(fields)}") from None


def _holds_as_expected(memory: Memory, model: Replay, case: Record) -> tuple[bool, list[str]]:
    """State the known fact, then propose the candidate. Also returns the reasons of rejections."""
    known, candidate = dict(case["known"]), Candidate(**case["candidate"])
    said = known.pop("said")
    first = Candidate(**known, turn=0, quote=said, kind=candidate.kind, many=candidate.many)
    model.extraction, model.linked = Extraction(facts=[first]), {"known": first.text}
    memory.add(said, at=KNOWN)
    link = {"updates": "known" if case["links"] else None}
    model.extraction = Extraction(facts=[candidate.model_copy(update=link)])
    receipt = memory.add(case["turns"], at=SAID)
    held = [fact.value for fact in memory.as_of(READ).facts(first.subject, first.predicate)]
    return held == case["expect"], [rejection.reason for rejection in receipt.rejected]


def cases(memory: Memory, model: Replay, path: Path, misses: bool) -> None:
    right: Counter[str] = Counter()
    total: Counter[str] = Counter()
    fields = ("id", "lang", "group", "known", "turns", "candidate", "links", "expect")
    for case in _records(path, *fields):
        met, reasons = _holds_as_expected(memory.in_space(uuid.uuid4().hex), model, case)
        true = case["group"] != "wrong"
        rows = ["true changes", f"true changes, {case['lang']}"] if true else ["mistakes stopped"]
        total.update(rows)
        right.update(rows if met else [])
        if misses and met != true:
            print(f"{'missed' if true else 'stopped'}: {case['id']} {'; '.join(reasons)}")
    for row in sorted(total):
        print(f"{row:24}{right[row]:4} of {total[row]}")


def replies(memory: Memory, model: Replay, path: Path, data: Path, misses: bool) -> None:
    sessions = {
        haystack.questions[0].id: sorted(haystack.sessions, key=lambda session: session.at)
        for haystack in haystacks(data, parse)
    }
    proposed = lost = of_entities = 0
    for reply in _records(path, "question_id", "session", "linked", "extraction"):
        if reply["question_id"] not in sessions:
            raise InputError(f"{data} has no question {reply['question_id']}")
        session = sessions[reply["question_id"]][reply["session"]]
        model.extraction, model.linked = Extraction(**reply["extraction"]), reply["linked"]
        rejected = memory.in_space(reply["question_id"]).add(session.turns, at=session.at).rejected
        names = {entity.name for entity in model.extraction.entities}
        proposed += len(model.extraction.facts)
        lost += len({rejection.text for rejection in rejected} - names)
        of_entities += sum(rejection.text in names for rejection in rejected)
        for rejection in rejected if misses else []:
            print(f"{rejection.text} -> {rejection.reason}")
    print(f"candidates refused or stripped: {lost} of {proposed}")
    print(f"entities and aliases refused: {of_entities}")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench proposals", description=__doc__)
    parser.add_argument("--cases", type=Path, help="JSON lines: a known fact, turns, a candidate")
    parser.add_argument(
        "--replies",
        nargs=2,
        metavar=("FILE", "LONGMEMEVAL"),
        help="JSON lines of recorded extractions, and the file that holds their sessions",
    )
    parser.add_argument("--misses", action="store_true", help="show what is refused, and why")
    args = parser.parse_args(argv)
    if not (args.cases or args.replies):
        parser.error("give --cases, --replies or both")
    model = Replay()
    with Memory(":memory:", llm=model, embedder=False) as memory:
        if args.cases:
            cases(memory, model, args.cases, args.misses)
        if args.replies:
            replies(memory, model, Path(args.replies[0]), locate(args.replies[1]), args.misses)
    return 0
