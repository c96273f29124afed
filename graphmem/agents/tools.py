"""The tools that a model may call, for function calling and MCP alike.

A tool offers some of the arguments of one `Memory` method. Their types and defaults come from the
method's declaration. The descriptions here are prompts: they tell a model when to use each.
"""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from graphmem.agents import replies
from graphmem.agents.schema import Schema, plain_schema
from graphmem.arguments import moment
from graphmem.calls import ROLES, arguments_of
from graphmem.display import with_origins
from graphmem.errors import InputError
from graphmem.memory import Memory
from graphmem.view import Reader

_DATE = "An ISO date or time: 2024, 2024-03, 2024-03-10 or 2024-03-10T14:30Z."
_FACT_ID = "The fact's id, from an earlier result: (id ...)."
_SUBJECT = "Who or what the fact is about: a name, or 'user' for the user."
_PREDICATE = "The attribute, in snake case: residence, employer, likes."
_VISIBILITY = "'private' keeps it from other agents. The default is 'team'."


def _own(json_type: Any, description: str, default: Any = None, **bounds: Any) -> tuple[Any, Any]:
    """An argument that the method lacks, or that a model is offered in a narrower form."""
    return json_type, Field(default, description=description, **bounds)


_LISTED = _own(int, "The most facts to list. Default 50.", 50, ge=1, le=200)
_CLOCKS = {
    "as_of": _own(str | None, f"Answer with what was true at this time, not now. {_DATE}"),
    "known_at": _own(
        str | None,
        "Use only what memory had been told by this time. For 'what did we believe then?'; "
        "leave it out for 'what was true then?'.",
    ),
}


class _ToolArguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class _ToolMessage(_ToolArguments):
    role: Literal["user", "assistant"]
    content: str
    speaker: str | None = Field(
        None, description="The speaker's name, if several people are talking."
    )


class _RejectedOption(_ToolArguments):
    option: str
    reason: str | None = None


def _decoded(value: object) -> object:
    """Some clients send the messages as JSON text. Other JSON is the user's own words."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            found = json.loads(value)
            found = found if isinstance(found, list) else [found]
            if found and all(isinstance(item, dict) and "role" in item for item in found):
                return found
    return value


def _as_messages(said: object) -> object:
    said = _decoded(said)
    return [{"role": "user", "content": said}] if isinstance(said, str) else said


_Messages = Annotated[
    list[_ToolMessage],
    BeforeValidator(_as_messages, json_schema_input_type=str | list[_ToolMessage]),
]


class Tool:
    """`reply` turns the method's result into text, and is given the arguments the method lacks."""

    def __init__(
        self,
        method: Callable[..., Any],
        reply: Callable[..., str],
        description: str,
        **offered: str | tuple[Any, Any],
    ) -> None:
        self.name, self.description = method.__name__, description
        self.writes = ROLES[method] != "reader"
        self._declared, self._reply = arguments_of(method), reply
        self._offered = offered if self.writes else {**_CLOCKS, **offered}

    def schema(self, *, strict: bool) -> Schema:
        return plain_schema(self._model, strict=strict)

    def run(self, memory: Memory, arguments: object) -> str:
        given = _parsed(self._model, arguments)
        as_of, known_at = given.pop("as_of", None), given.pop("known_at", None)
        target: Reader = memory
        if as_of or known_at:
            target = memory.as_of(moment("as_of", as_of, last=True), known_at=known_at)
        return self._answer(target, given, memory.space)

    def _answer(self, target: Reader, given: dict[str, Any], space: str) -> str:
        for_reply = {name: given.pop(name) for name in given.keys() - self._declared.keys()}
        return self._reply(with_origins(getattr(target, self.name)(**given), space), **for_reply)

    @cached_property
    def _model(self) -> type[BaseModel]:
        fields: dict[str, Any] = dict(self._offered)
        for name, description in self._offered.items():
            if isinstance(description, str):
                argument = self._declared[name]
                fields[name] = _own(argument.json_type, description, argument.default)
        return create_model(self.name, __base__=_ToolArguments, **fields)


class _GraphTool(Tool):
    """`neighbours` and `paths` as one tool, so that a model has fewer to choose from."""

    def __init__(self, description: str, **offered: str | tuple[Any, Any]) -> None:
        super().__init__(Memory.neighbours, replies.neighbours, description, **offered)
        self.name = "graph"

    def _answer(self, target: Reader, given: dict[str, Any], space: str) -> str:
        name, hops, limit = given["name"], given.get("hops"), given.get("limit")
        if "to" in given:
            found = target.paths(name, given["to"], max_hops=hops or 4, limit=limit or 10)
            return replies.paths(with_origins(found, space))
        near = target.neighbours(name, depth=hops or 1)
        return self._reply(with_origins(near, space), limit or 50)


_TOOLS = [
    Tool(
        Memory.add,
        replies.receipt,
        "Store what was said, word for word, and extract facts from it. A fact that it changes is "
        "replaced, and kept as history. To store one fact in your own words, use `remember`.",
        messages=_own(
            _Messages, "The user's own words, in which 'I' is the user; or a conversation.", ...
        ),
        at=f"When it was said, if not now. {_DATE}",
        session_id="Give the same id to every part of one conversation.",
        visibility=_VISIBILITY,
    ),
    Tool(
        Memory.remember,
        partial(replies.written, "Remembered"),
        "Store one fact, decision, lesson or handoff that will matter later. For something that "
        "can change, give subject, predicate and value: a new value then replaces the old one, "
        "which is kept as history. Results show these as {subject / predicate}; use the same "
        "names again.",
        text="One sentence that is clear on its own, with no pronouns.",
        subject=_SUBJECT,
        predicate=_PREDICATE,
        value=_own(str | None, "The attribute's value. It needs subject and predicate."),
        many="True if the predicate holds several values at once, as likes do.",
        kind="By default a state, an event or a note. Decisions, hazards, constraints, objectives, "
        "lessons and handoffs (unfinished work) appear in the next agent's `briefing`.",
        valid_from=f"When it became true, if not now. {_DATE}",
        valid_to="When it stops being true, if that is known.",
        event_date=_own(str | None, "When an event happens: a date, or a phrase like 'last May'."),
        supersedes="The id of a fact that was true until this one.",
        corrects="The id of a fact that was wrong, and that this one puts right.",
        rationale="Why, for a decision or a lesson.",
        alternatives=_own(list[_RejectedOption] | None, "The options that a decision rejected."),
        if_forgotten="What goes wrong if this is forgotten.",
        recipient="The agent that a handoff is for.",
        visibility=_VISIBILITY,
    ),
    Tool(
        Memory.search,
        replies.hits,
        "Find facts and passages by meaning and by words, best first. Use it before answering "
        "anything that may depend on an earlier conversation. Replaced facts are left out by "
        "default.",
        query="A question or a few words.",
        history="Also return replaced and ended facts, labelled as such.",
        limit=_own(int, "The most results to return. Default 10.", 10, ge=1, le=50),
    ),
    Tool(
        Memory.facts,
        replies.facts,
        "List the facts that hold now, or at `as_of`, by exact subject, predicate, value, kind or "
        "event date. If you do not know the names that were used, use `search`.",
        subject=_SUBJECT,
        predicate=_PREDICATE,
        value="Only facts with this value: with the predicate employer, everyone who works there.",
        during=_own(
            list[str] | None,
            "Only what happened in a span: its start, and its end, which is left out. March 2024 "
            'is ["2024-03", "2024-04"].',
        ),
        kind="Only facts of this kind.",
        limit=_LISTED,
    ),
    Tool(
        Memory.history,
        replies.facts,
        "List every version of a subject's facts, oldest first, with when each began and ended. "
        "Use it for 'what was it before?' and 'when did it change?'.",
        subject=_SUBJECT,
        predicate=_PREDICATE,
        limit=_LISTED,
    ),
    _GraphTool(
        "Follow the facts that link people, places and things, in either direction. With `name` "
        "alone, list the facts around it, nearest first. With `to` as well, list the chains of "
        "facts that join the two, shortest first. Use it for 'how are these connected?' and for "
        "questions that take several steps, such as where someone's sister's employer is based.",
        name="The exact name of a person, place or thing, or 'user' for the user.",
        to=_own(str | None, "Another name, to find what joins the two."),
        hops=_own(int | None, "How many facts away to go. Default 1, or 4 with `to`.", ge=1, le=6),
        limit=_own(int | None, "The most to list. Default 50 facts, or 10 chains.", ge=1, le=200),
    ),
    Tool(
        Memory.briefing,
        str,
        "What to know before starting or resuming work: open handoffs, hazards, constraints, "
        "decisions and lessons, most urgent first. Call it once at the start of a session.",
        budget=_own(int, "About how many tokens to return. Default 2000.", 2000, ge=200, le=20_000),
    ),
    Tool(
        Memory.end,
        partial(replies.written, "Ended"),
        "Record that a fact stopped being true with nothing in its place, or that a handoff, "
        "hazard or objective is done. It stays in history. If there is a new value, use "
        "`remember`.",
        fact_id=_FACT_ID,
        at=f"When it stopped, if not now. {_DATE}",
        outcome="How it ended.",
    ),
    Tool(
        Memory.retract,
        partial(replies.written, "Retracted"),
        "Record that a fact was never true. If it was true once, use `end`; if you know the right "
        "value, use `remember` with `corrects`.",
        fact_id=_FACT_ID,
        reason="Why it is wrong.",
    ),
]
TOOLS = {tool.name: tool for tool in _TOOLS}


def answer(memory: Memory, offered: Mapping[str, Tool], name: str, arguments: object) -> str:
    """Run one call, and return the text for the model."""
    if name not in offered:
        raise InputError(f"there is no tool {name!r:.80}; the tools are {', '.join(offered)}")
    return offered[name].run(memory, arguments)


def _parsed(model: type[BaseModel], arguments: object) -> dict[str, Any]:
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
        return model.model_validate(given).model_dump(exclude_none=True)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, e['loc'])):.80}: {e['msg']}" for e in error.errors()[:5]]
        names = ", ".join(model.model_fields)
        raise InputError(f"{'; '.join(faults)}. The arguments are {names}") from None
