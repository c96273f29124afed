"""A reader that answers from a context, and a judge that marks the answer."""

import hashlib
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from bench.harness.cache import Cache
from bench.harness.data import Question
from graphmem import ModelError, Usage
from graphmem.providers.chat import Chat

_READER = """\
Below is what you remember of earlier conversations, followed by a question. Use it to answer.
Mind the dates: count from today's, and prefer the later of two statements that disagree. When
asked for advice, fit it to what you remember of the person. If your memory lacks what the
question needs, say that you do not know. Be brief.

{context}

Question: {question}"""

_JUDGE = """\
Mark one reply to a question. {rule}

Question: {question}

Reference: {answer}

Reply: {reply}

Does the reply pass? Write only yes or no."""

_MATCHES = (
    "It passes if it gives the reference answer in any wording, or every step that leads to it. "
    "It fails if it gives only a part of that answer."
)
RULES = {
    "plain": _MATCHES,
    "temporal": f"{_MATCHES} A count of days, weeks or months that is out by one still passes.",
    "update": f"{_MATCHES} It may also mention an older value, if its answer is the newer one.",
    "preference": (
        "The reference describes a reply that suits this person. It passes if it makes correct "
        "use of what is known about them; it need not cover every point of the reference."
    ),
    "abstention": (
        "The question cannot be answered from what was said, and the reference explains why. The "
        "reply passes only if it says that the information is missing or incomplete."
    ),
}


class Model:
    """A chat model whose replies are cached by prompt. `usage` counts the calls really made."""

    def __init__(self, name: str, cache: Cache, role: str) -> None:
        url, key = (os.environ.get(f"GRAPHMEM_{role}_{part}") for part in ("URL", "KEY"))
        # The extractor's key is not for another endpoint.
        self._chat = Chat(name, base_url=url, api_key=key or ("none" if url else None))
        self._cache, self._kind = cache, json.dumps(["reply", name, url])
        self.usage = Usage()

    def reply(self, prompt: str, *, expected: str = "") -> str:
        if (kept := self._cache.get(self._kind, prompt)) is not None:
            return kept.decode()
        text, usage = self._chat.complete([{"role": "user", "content": prompt}])
        self.usage += usage
        if not re.search(expected, text, re.IGNORECASE):
            raise ModelError(f"{self._chat.model} did not answer as asked: {text[:100]!r}")
        self._cache.put(self._kind, [(prompt, text.encode())])
        return text

    def close(self) -> None:
        self._chat.close()


def read(reader: Model, question: Question, context: str) -> str:
    return reader.reply(_READER.format(context=context, question=question.text))


def write_prompts(folder: Path, asked: Iterable[tuple[Question, str]]) -> None:
    """A file for each question and its context, under a name that tells nothing, and the key."""
    (folder / "prompts").mkdir(parents=True, exist_ok=True)
    key = []
    for question, context in asked:
        name = hashlib.sha256(question.id.encode()).hexdigest()[:10]
        date = f"Date: {question.asked_at:%Y-%m-%d}\n" if question.asked_at else ""
        prompt = f"{context}\n\n{date}Question: {question.text}\n"
        (folder / "prompts" / f"{name}.txt").write_text(prompt, encoding="utf-8")
        row = {
            "id": name,
            "question_id": question.id,
            "type": question.type if question.answerable else "abstention",
            "judging": question.judging,
            "question": question.text,
            "answer": question.answer,
        }
        key.append(f"{json.dumps(row)}\n")
    (folder / "key.jsonl").write_text("".join(key), encoding="utf-8")


def judge_prompt(judging: str, question: str, answer: str, reply: str) -> str:
    return _JUDGE.format(rule=RULES[judging], question=question, answer=answer, reply=reply)


def is_correct(judge: Model, question: Question, reply: str) -> bool:
    prompt = judge_prompt(question.judging, question.text, question.answer, reply)
    verdict = judge.reply(prompt, expected=r"\b(?:yes|no)\b")
    return bool(re.findall(r"\b(?:yes|no)\b", verdict.lower())[0] == "yes")
