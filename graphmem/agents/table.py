"""The tools that a model may call, for function calling and MCP alike.

A tool is a class: its docstring and its fields are what the model reads.
"""

import json
from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from graphmem.agents import replies
from graphmem.arguments import moment
from graphmem.errors import InputError
from graphmem.kinds import Kind
from graphmem.memory import Memory
from graphmem.model import Visibility
from graphmem.view import Reader

_DATE = "An ISO date or time: 2024, 2024-03, 2024-03-10 or 2024-03-10T14:30Z."

FactId = Annotated[str, Field(description="The fact's id, from an earlier result: (id ...).")]
Subject = Annotated[
    str | None, Field(description="Who or what the fact is about: a name, or 'user' for the user.")
]
Predicate = Annotated[
    str | None, Field(description="The attribute, in snake case: residence, employer, likes.")
]
Audience = Annotated[
    Visibility | None,
    Field(description="'private' keeps it from other agents. The default is 'team'."),
]
Listed = Annotated[int, Field(ge=1, le=200, description="The most facts to list. Default 50.")]


def _about(description: str, default: object = None, **bounds: Any) -> Any:
    return Field(default, description=description, **bounds)


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class Tool(_Arguments):
    writes: ClassVar[bool] = True

    @abstractmethod
    def run(self, memory: Memory) -> str: ...


class _Read(Tool):
    writes: ClassVar[bool] = False

    as_of: str | None = _about(f"Answer with what was true at this time, not now. {_DATE}")
    known_at: str | None = _about(
        "Use only what memory had been told by this time. For 'what did we believe then?'; "
        "leave it out for 'what was true then?'."
    )

    def view(self, memory: Memory) -> Reader:
        if self.as_of or self.known_at:
            valid_at = moment("as_of", self.as_of, last=True)
            return memory.as_of(valid_at, known_at=self.known_at)
        return memory


class _Turn(_Arguments):
    role: Literal["user", "assistant"]
    content: str
    speaker: str | None = _about("The speaker's name, if several people are talking.")


def _as_turns(said: object) -> object:
    return [{"role": "user", "content": said}] if isinstance(said, str) else said


Turns = Annotated[list[_Turn], BeforeValidator(_as_turns, json_schema_input_type=str | list[_Turn])]


class _Rejected(_Arguments):
    option: str
    reason: str | None = None


class Add(Tool):
    """Store what was said, word for word, and extract facts from it. A fact that it changes is
    replaced, and kept as history. To store one fact in your own words, use `remember`."""

    messages: Turns = Field(
        description="The user's own words, in which 'I' is the user; or a conversation."
    )
    at: str | None = _about(f"When it was said, if not now. {_DATE}")
    session_id: str | None = _about("Give the same id to every part of one conversation.")
    visibility: Audience = None

    def run(self, memory: Memory) -> str:
        return replies.receipt(memory.add(**self.model_dump(exclude_none=True)))


class Remember(Tool):
    """Store one fact, decision, lesson or handoff that will matter later. For something that can
    change, give subject, predicate and value: a new value then replaces the old one, which is
    kept as history. Results show these as {subject / predicate}; use the same names again."""

    text: str = Field(description="One sentence that is clear on its own, with no pronouns.")
    subject: Subject = None
    predicate: Predicate = None
    value: str | None = _about("The attribute's value. It needs subject and predicate.")
    many: bool | None = _about("True if the predicate holds several values at once, as likes do.")
    kind: Kind | None = _about(
        "By default a state, an event or a note. Decisions, hazards, constraints, objectives, "
        "lessons and handoffs (unfinished work) appear in the next agent's `briefing`."
    )
    valid_from: str | None = _about(f"When it became true, if not now. {_DATE}")
    valid_to: str | None = _about("When it stops being true, if that is known.")
    event_date: str | None = _about("When an event happens: a date, or a phrase like 'last May'.")
    supersedes: str | None = _about("The id of a fact that was true until this one.")
    corrects: str | None = _about("The id of a fact that was wrong, and that this one puts right.")
    rationale: str | None = _about("Why, for a decision or a lesson.")
    alternatives: list[_Rejected] | None = _about("The options that a decision rejected.")
    if_forgotten: str | None = _about("What goes wrong if this is forgotten.")
    recipient: str | None = _about("The agent that a handoff is for.")
    visibility: Audience = None

    def run(self, memory: Memory) -> str:
        return replies.written("Remembered", memory.remember(**self.model_dump(exclude_none=True)))


class Search(_Read):
    """Find facts and passages by meaning and by words, best first. Use it before answering
    anything that may depend on an earlier conversation. Replaced facts are left out by default."""

    query: str = Field(description="A question or a few words.")
    history: bool = _about("Also return replaced and ended facts, labelled as such.", False)
    limit: int = _about("The most results to return. Default 10.", 10, ge=1, le=50)

    def run(self, memory: Memory) -> str:
        view = self.view(memory)
        return replies.hits(view.search(self.query, limit=self.limit, history=self.history))


class Facts(_Read):
    """List the facts that hold now, or at `as_of`, by exact subject, predicate or kind. If you do
    not know the names that were used, use `search`."""

    subject: Subject = None
    predicate: Predicate = None
    kind: Kind | None = _about("Only facts of this kind.")
    limit: Listed = 50

    def run(self, memory: Memory) -> str:
        found = self.view(memory).facts(self.subject, self.predicate, kind=self.kind)
        return replies.facts(found, self.limit)


class History(_Read):
    """List every version of a subject's facts, oldest first, with when each began and ended. Use
    it for 'what was it before?' and 'when did it change?'."""

    subject: Subject = None
    predicate: Predicate = None
    limit: Listed = 50

    def run(self, memory: Memory) -> str:
        return replies.facts(self.view(memory).history(self.subject, self.predicate), self.limit)


class Briefing(_Read):
    """What to know before starting or resuming work: open handoffs, hazards, constraints,
    decisions and lessons, most urgent first. Call it once at the start of a session."""

    budget: int = _about("About how many tokens to return. Default 2000.", 2000, ge=200, le=20_000)

    def run(self, memory: Memory) -> str:
        return str(self.view(memory).briefing(budget=self.budget))


class End(Tool):
    """Record that a fact stopped being true with nothing in its place, or that a handoff, hazard
    or objective is done. It stays in history. If there is a new value, use `remember`."""

    fact_id: FactId
    at: str | None = _about(f"When it stopped, if not now. {_DATE}")
    outcome: str | None = _about("How it ended.")

    def run(self, memory: Memory) -> str:
        return replies.written("Ended", memory.end(self.fact_id, at=self.at, outcome=self.outcome))


class Retract(Tool):
    """Record that a fact was never true. If it was true once, use `end`; if you know the right
    value, use `remember` with `corrects`."""

    fact_id: FactId
    reason: str | None = _about("Why it is wrong.")

    def run(self, memory: Memory) -> str:
        return replies.written("Retracted", memory.retract(self.fact_id, reason=self.reason))


TOOLS: dict[str, type[Tool]] = {
    tool.__name__.lower(): tool
    for tool in (Add, Remember, Search, Facts, History, Briefing, End, Retract)
}


def answer(memory: Memory, offered: Mapping[str, type[Tool]], name: str, arguments: object) -> str:
    """Run one call, and return the text for the model."""
    if name not in offered:
        raise InputError(f"there is no tool {name!r:.80}; the tools are {', '.join(offered)}")
    return _parsed(offered[name], arguments).run(memory)


def _parsed(tool: type[Tool], arguments: object) -> Tool:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments.strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise InputError(f"the arguments are not valid JSON ({error})") from None
    if not isinstance(arguments := {} if arguments is None else arguments, Mapping):
        raise InputError("the arguments must be a JSON object")
    # Strict mode makes a model send every argument; null or "" is how it leaves one out.
    given = {name: value for name, value in arguments.items() if value not in (None, "")}
    try:
        return tool.model_validate(given)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, e['loc'])):.80}: {e['msg']}" for e in error.errors()[:5]]
        names = ", ".join(tool.model_fields)
        raise InputError(f"{'; '.join(faults)}. The arguments are {names}") from None
