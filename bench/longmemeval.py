"""Recall and question answering on LongMemEval, beside BM25, dense and hybrid search."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bench.harness import run
from bench.harness.data import Evidence, Haystack, Question, Session
from graphmem import InputError, Message

_REPOSITORY = "xiaowu0162/longmemeval-cleaned"
_FILES = {
    "s": "longmemeval_s_cleaned.json",
    "m": "longmemeval_m_cleaned.json",
    "oracle": "longmemeval_oracle.json",
}
_JUDGING = {
    "temporal-reasoning": "temporal",
    "knowledge-update": "update",
    "single-session-preference": "preference",
}


def locate(name: str) -> Path:
    """A local file, or an official one from the Hugging Face hub."""
    filename = _FILES.get(name, name)
    if Path(name).is_file() or filename not in _FILES.values():
        return Path(name)
    import huggingface_hub

    try:
        return Path(huggingface_hub.hf_hub_download(_REPOSITORY, filename, repo_type="dataset"))
    except Exception as error:
        raise InputError(
            f"cannot fetch {filename} from the hub's {_REPOSITORY} ({type(error).__name__}): "
            "download it and give its path"
        ) from error


def _time(text: str) -> datetime:
    """Read "2023/05/30 (Tue) 23:40" in any locale."""
    return datetime.strptime(re.sub(r" *\(\w+\)", "", text), "%Y/%m/%d %H:%M").replace(tzinfo=UTC)


def parse(record: dict[str, Any]) -> Haystack:
    sessions, evidence, told_by_user = [], [], set()
    columns = record["haystack_session_ids"], record["haystack_dates"], record["haystack_sessions"]
    for label, date, turns in zip(*columns, strict=True):
        said = [turn for turn in turns if str(turn["content"]).strip()]
        messages = [Message(role=turn["role"], content=str(turn["content"])) for turn in said]
        sessions.append(Session(label, _time(date), messages))
        marked = [turn for turn in said if turn.get("has_answer")]
        evidence += [Evidence(str(turn["content"])) for turn in marked]
        told_by_user |= {label for turn in marked if turn["role"] == "user"}
    answerable = not record["question_id"].endswith("_abs")
    question = Question(
        id=record["question_id"],
        type=record["question_type"],
        text=record["question"],
        # Evidence is often stamped later on the day of the question.
        asked_at=_time(record["question_date"]).replace(hour=23, minute=59, second=59),
        answer=str(record["answer"]),
        answerable=answerable,
        judging=_JUDGING.get(record["question_type"], "plain") if answerable else "abstention",
        gold={"sessions": set(record["answer_session_ids"]), "official": told_by_user},
        evidence=evidence,
    )
    return Haystack(sessions, [question])


def main(argv: list[str]) -> int:
    file_help = f"a JSON file, plain or compressed, or one of {', '.join(_FILES)} to fetch it"
    return run.main(argv, "longmemeval", __doc__, file_help, locate, parse)
