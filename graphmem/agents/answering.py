"""A model's answers from recalled context: to one question, or turn by turn in a chat."""

import re
from datetime import UTC, datetime
from importlib.resources import files
from typing import TYPE_CHECKING

from graphmem import arguments, limits
from graphmem.errors import ConfigError
from graphmem.language.redact import redact
from graphmem.memory import Memory
from graphmem.model import Context, Hit, Message, Metadata, Usage, Value, Visibility
from graphmem.search.render import says_nothing
from graphmem.view import Reader

if TYPE_CHECKING:
    from graphmem.providers.chat import Chat

UNKNOWN = "I don't know: nothing relevant is in memory."

_CITATION = re.compile(r"\[(\d{1,6}(?:, ?\d{1,6})*)\]")


class CitedAnswer(Value):
    """`citations` holds the hit behind each `[n]` in the text."""

    text: str
    citations: dict[int, Hit] = {}
    usage: Usage = Usage()


def ask(
    reader: Reader, question: str, *, budget: int = 2000, where: Metadata | None = None
) -> CitedAnswer:
    """Answer from the question's context alone. With nothing relevant known, no model is called."""
    model = _model(reader)
    question = arguments.text("the question", question, limits.QUERY_CHARS)
    context = reader.context(question, budget=budget, where=where)
    if says_nothing(context):
        return CitedAnswer(text=UNKNOWN)
    text, usage = model.complete([_prompt("answer"), _with_context(context, question)])
    cited = {int(n) for numbers in _CITATION.findall(text) for n in numbers.split(",")}
    citations = {n: hit for n, hit in enumerate(context.hits, 1) if n in cited}
    return CitedAnswer(text=text, citations=citations, usage=usage)


class Dialogue:
    """A chat whose turns are stored as one session as they are said, and extracted in batches."""

    def __init__(
        self,
        memory: Memory,
        session_id: str | None = None,
        *,
        budget: int = 2000,
        visibility: Visibility = "team",
    ) -> None:
        self._memory, self._model = memory, _model(memory)
        self._budget, self._visibility = budget, arguments.visibility(visibility, memory.actor)
        self._last_exchange: list[dict[str, str]] = []
        self.session_id = session_id or f"chat-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"

    def reply(self, text: str) -> str:
        """What the person says is stored first, so it is kept even if the model fails."""
        context = self._memory.context(text, budget=self._budget, session_id=self.session_id)
        self._store(Message(role="user", content=text))
        messages = [_prompt("chat"), *self._last_exchange, _with_context(context, text)]
        answer, _ = self._model.complete(messages)
        self._store(Message(role="assistant", content=answer))
        self._last_exchange = [
            {"role": "user", "content": redact(text)},
            {"role": "assistant", "content": answer},
        ]
        return answer

    def _store(self, turn: Message) -> None:
        here_and_now = datetime.now().astimezone()
        self._memory.add(
            [turn],
            at=here_and_now,
            session_id=self.session_id,
            visibility=self._visibility,
            wait=False,
        )


def _model(reader: Reader) -> "Chat":
    if model := reader.chat_model():
        return model
    raise ConfigError(
        "answering needs a model: name one with --llm or GRAPHMEM_LLM. "
        "`graphmem context` shows what is known, with no model"
    )


def _prompt(name: str) -> dict[str, str]:
    text = files("graphmem.extract").joinpath(f"{name}.md").read_text("utf-8")
    return {"role": "system", "content": text}


def _with_context(context: Context, text: str) -> dict[str, str]:
    return {"role": "user", "content": f"{context}\n\n{redact(text)}"}
