"""Whole chains of edited facts in a context, on MQuAKE, beside BM25, dense and hybrid search.

The file is an object. Its `facts` each have a `subject`, `predicate`, `value`, `text` and `at`. Its
`questions` each have `wordings`, `as_of` (null is now), a `chain` of facts' texts and an `answer`.
"""

import random
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bench.harness import run
from bench.harness.data import Evidence, Haystack, Question, StatedFact, haystacks


def _time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def parse(record: dict[str, Any]) -> Haystack:
    facts = [
        StatedFact(
            fact["text"], fact["subject"], fact["predicate"], fact["value"], _time(fact["at"])
        )
        for fact in record["facts"]
    ]
    random.Random(0).shuffle(facts)
    questions = [
        Question(
            id=f"{case}-{number}",
            type="before the edits" if asked["as_of"] else "now",
            text=wording,
            asked_at=_time(asked["as_of"]) if asked["as_of"] else None,
            answer=asked["answer"],
            answerable=True,
            judging="plain",
            gold={},
            evidence=[Evidence(text, enough=None) for text in asked["chain"]],
        )
        for case, asked in enumerate(record["questions"])
        for number, wording in enumerate(asked["wordings"])
    ]
    return Haystack([], questions, facts)


def main(argv: list[str]) -> int:
    parser = run.command_line("mquake", __doc__, [600])
    parser.add_argument("file", type=Path, help="a JSON file, plain or compressed")
    options = parser.parse_args(argv)
    return run.score(options, options.file.name, haystacks(options.file, parse, array=False))
