"""Source turns and standing instructions in a context, on BEAM, beside plain search.

A question scores the share of its source turns, those of the user, that reach the context. The
headline is the mean of the types. The type instruction_following gives the standing instructions.
"""

import itertools
import re
from collections.abc import Iterator
from datetime import UTC
from pathlib import Path
from typing import Any

from dateutil import parser as dates

from bench.harness import run
from bench.harness.data import Evidence, Haystack, Question, Session, haystacks
from graphmem import Message

_LABEL = re.compile(r"->->.*\s*\Z")
"""Ends a turn, and gives away its place in the plan that the questions were written from."""
_ENOUGH_CHARS = 200
_ANSWERS = ("answer", "ideal_answer", "ideal_response", "ideal_summary", "expected_compliance")
_JUDGING = {
    "abstention": "abstention",
    "instruction_following": "preference",
    "knowledge_update": "update",
    "preference_following": "preference",
    "temporal_reasoning": "temporal",
}


def _turn_ids(sources: Any) -> Iterator[int]:
    """The ids come in lists, lists of lists, and objects of lists."""
    if isinstance(sources, dict | list):
        for part in sources.values() if isinstance(sources, dict) else sources:
            yield from _turn_ids(part)
    elif sources is not None:
        yield int(sources)


def parse(record: dict[str, Any], chat: int) -> Haystack:
    sessions, told = [], {}
    for number, batch in enumerate(record["chat"]):
        turns = [turn for exchange in batch["turns"] for turn in exchange]
        if not turns:
            continue
        at = dates.parse(turns[0]["time_anchor"]).replace(tzinfo=UTC)
        messages = []
        for turn in turns:
            if content := _LABEL.sub("", turn["content"]).strip():
                messages.append(Message(role=turn["role"], content=content))
                if turn["role"] == "user":
                    told[turn["id"]] = Evidence(content, _ENOUGH_CHARS)
        sessions.append(Session(str(number), at, messages))
    asked_at = max(session.at for session in sessions).replace(hour=23, minute=59, second=59)
    questions = []
    for kind, of_kind in record["probing_questions"].items():
        for number, asked in enumerate(of_kind):
            sources = dict.fromkeys(_turn_ids(asked.get("source_chat_ids")))
            question = Question(
                id=f"{chat}-{kind}-{number}",
                type=kind,
                text=asked["question"],
                asked_at=asked_at,
                answer=next((str(asked[name]) for name in _ANSWERS if name in asked), ""),
                answerable=kind != "abstention",
                judging=_JUDGING.get(kind, "plain"),
                gold={},
                evidence=[told[source] for source in sources if source in told],
                partial_credit=True,
            )
            questions.append(question)
    return Haystack(sessions, questions)


def main(argv: list[str]) -> int:
    parser = run.command_line("beam", __doc__, [4000])
    parser.add_argument("file", type=Path, help="a JSON array of chats, plain or compressed")
    options = parser.parse_args(argv)
    numbers = itertools.count(1)
    chats = haystacks(options.file, lambda record: parse(record, next(numbers)))
    return run.score(options, options.file.name, chats, across_types=True)
