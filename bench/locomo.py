"""Recall and question answering on LoCoMo, beside BM25, dense and hybrid search."""

import re
from datetime import UTC
from pathlib import Path
from typing import Any

from dateutil import parser

from bench.harness import run
from bench.harness.data import Evidence, Haystack, Question, Session
from graphmem import Message

_TYPES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
_JUDGING = {"temporal": "temporal", "adversarial": "abstention"}


def _message(turn: dict[str, Any]) -> Message:
    picture = f" [shares {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    return Message(speaker=turn["speaker"], content=turn["text"].strip() + picture)


def parse(record: dict[str, Any]) -> Haystack:
    conversation, sessions = record["conversation"], []
    turns: dict[str, tuple[str, str]] = {}
    for label in filter(re.compile(r"session_\d+").fullmatch, conversation):
        at = parser.parse(conversation[f"{label}_date_time"]).replace(tzinfo=UTC)
        messages = {turn["dia_id"]: _message(turn) for turn in conversation[label]}
        sessions.append(Session(label, at, [m for m in messages.values() if m.content]))
        turns |= {name: (label, message.content) for name, message in messages.items()}
    asked_at = max(session.at for session in sessions).replace(hour=23, minute=59, second=59)
    questions = []
    for number, asked in enumerate(record["qa"]):
        kind = _TYPES[asked["category"]]
        names = re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))
        evidence = [turns[name] for name in names if name in turns]
        question = Question(
            id=f"{record['sample_id']}-{number}",
            type=kind,
            text=asked["question"],
            asked_at=asked_at,
            answer=str(asked.get("answer", "The conversation does not say.")),
            answerable=kind != "adversarial",
            judging=_JUDGING.get(kind, "plain"),
            gold={"sessions": {label for label, _ in evidence}},
            evidence=[Evidence(text) for _, text in evidence],
        )
        questions.append(question)
    return Haystack(sessions, questions)


def main(argv: list[str]) -> int:
    return run.main(argv, "locomo", __doc__, "a JSON file, plain or compressed", Path, parse)
