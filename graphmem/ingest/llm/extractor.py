"""The extractor that asks a model: one call for each window of a session."""

from graphmem.errors import ModelError
from graphmem.ingest.llm import prompt, wire
from graphmem.ingest.llm.reply_json import Unfinished, Unusable
from graphmem.ingest.llm.windows import halves, readable, windows
from graphmem.model import Usage
from graphmem.protocols import Candidate, Extraction, ExtractionRequest, KnownFact, Mention, Turn
from graphmem.providers.chat import Chat, Overflow, Unanswered

ATTEMPTS = 3
"""How often one window is asked for before its unusable replies become an error."""
_SHOWN_AGAIN = 20
"""How many facts and entities of earlier windows the next one is shown."""
_EARLIER_TURNS = 6
_LEAST_SHARE = 0.1


class LLMExtractor:
    def __init__(self, chat: Chat) -> None:
        self.chat = chat

    @property
    def name(self) -> str:
        return self.chat.model

    def extract(self, request: ExtractionRequest) -> Extraction:
        reader = _WindowReader(self.chat, request)
        for window in windows(readable(request.turns)):
            reader.read(window)
        return Extraction(
            facts=reader.facts,
            entities=reader.entities,
            summary=reader.summary,
            malformed=reader.malformed,
            usage=reader.usage,
        )


class _CutOff(ModelError):
    """The reply stopped short, whether or not the server says so."""


class _WindowReader:
    """One request, read window by window. Each window sees what those before it gave."""

    def __init__(self, chat: Chat, request: ExtractionRequest) -> None:
        self.chat, self.request = chat, request
        self.earlier = readable(request.earlier[-_EARLIER_TURNS:])
        self.summary = request.summary
        self.facts: list[Candidate] = []
        self.entities: list[Mention] = []
        self.malformed: list[str] = []
        self.usage = Usage()

    def read(self, window: list[Turn], share: float = 1) -> None:
        """Read a window, or its halves if it is too much for the model."""
        if all(turn.role == "tool" for turn in window):
            return
        try:
            found = self._ask(window, share)
        except (Overflow, _CutOff) as error:
            overflow = isinstance(error, Overflow)
            parts = halves(window) or ([window] if overflow and share > _LEAST_SHARE else [])
            if not parts:
                raise (ModelError if overflow else Unanswered)(str(error)) from None
            for part in parts:
                self.read(part, share / 2 if overflow else share)
            return
        self.facts += found.facts
        self.entities += found.entities
        self.malformed += found.malformed
        self.summary = found.summary or self.summary
        self.earlier = (self.earlier + window)[-_EARLIER_TURNS:]

    def _ask(self, window: list[Turn], share: float) -> Extraction:
        text, handles = prompt.render(self._request_for(window), share)
        reminder, attempt = "", 0
        while attempt < ATTEMPTS:
            messages = [
                {"role": "system", "content": prompt.instructions(self.request) + reminder},
                {"role": "user", "content": text},
            ]
            answer = self.chat.ask(messages, wire.schema())
            self.usage += answer.usage
            attempt += answer.attempts
            try:
                if answer.cut_off:
                    raise Unfinished("it was too long")
                return wire.read(answer.text, handles, len(self.facts))
            except Unusable as error:
                problem = str(error)
                if isinstance(error, Unfinished) and (halves(window) or attempt >= ATTEMPTS):
                    raise _CutOff(
                        f"the model {self.chat.model!r} was cut off before its reply was complete; "
                        "raise its token limit (GRAPHMEM_LLM_MAX_TOKENS) or its server's context"
                    ) from None
            reminder = (
                f"\nAttempt {attempt} could not be used: {problem}. Answer with one JSON object "
                'that holds "facts", "entities" and "summary".'
            )
        raise Unanswered(
            f"the model {self.chat.model!r} gave no usable reply in {ATTEMPTS} attempts: {problem}"
        )

    def _request_for(self, window: list[Turn]) -> ExtractionRequest:
        start = max(0, len(self.facts) - _SHOWN_AGAIN)
        shared = {"text", "kind", "subject", "predicate", "value"}
        carried = [
            KnownFact(id=f"#{number}", **fact.model_dump(include=shared))
            for number, fact in enumerate(self.facts[start:], start)
        ]
        return self.request.model_copy(
            update={
                "turns": window,
                "earlier": self.earlier,
                "summary": self.summary,
                "facts": carried + self.request.facts,
                "entities": self.entities[-_SHOWN_AGAIN:] + self.request.entities,
            }
        )
