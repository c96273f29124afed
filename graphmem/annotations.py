"""The annotations with which `Memory` and `View` declare their arguments; see `calls.py`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from functools import partial
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field, StrictFloat, StrictInt

from graphmem import arguments, filters, record_input
from graphmem.calls import About
from graphmem.kinds import Kind
from graphmem.model import Alternative, Check, Metadata, Period, Receipt, Scalar, Visibility
from graphmem.temporal.instants import When

# Kinds of argument. Each takes a description, as in `Annotated[str, Name("An entity.")]`.

Name = partial(About, check=arguments.name, placeholder="NAME")
Id = partial(About, check=arguments.name, placeholder="ID")
Link = partial(About, check=arguments.fact_id, placeholder="FACT_ID")
Text = partial(About, check=arguments.text)
Prose = partial(About, check=arguments.prose)
Predicate = partial(About, check=arguments.predicate, placeholder="NAME")
Time = partial(About, check=arguments.moment, placeholder="TIME", json_type=str)
Flag = partial(About, check=arguments.flag)
KindName = partial(About, check=partial(arguments.one_of, choices=Kind), placeholder="NAME")
Fraction = partial(
    About,
    check=arguments.fraction,
    placeholder="NUMBER",
    json_type=Annotated[float, Field(ge=0, le=1)],
)


def count(description: str, least: int = 0, placeholder: str = "N") -> About:
    check = partial(arguments.count, least=least)
    return About(description, check, placeholder, Annotated[int, Field(ge=least)])


# Whole arguments, which several calls share or which are too long to write in a signature.

AUDIENCE = About("Who may read it.", partial(arguments.one_of, choices=Visibility), "team|private")
Budget = Annotated[int, count("The most tokens of context.", placeholder="TOKENS")]
Concurrency = Annotated[int, count("Model calls in flight.", least=1)]
FactId = Annotated[str, Link("A fact's id.")]
Key = Annotated[str | None, Name("An idempotency key: a repeat counts once.", placeholder="KEY")]
Progress = Callable[[Receipt], object] | None
Query = Annotated[str, About("A question, or some words.", arguments.query)]
RecordedAt = Annotated[When | None, Time("Backdate when the store learned it.")]

Alternatives = Annotated[
    Mapping[str, str | None] | Sequence[Alternative | Mapping[str, Any] | str],
    About(
        "The options that a decision rejected, and why.",
        arguments.alternatives,
        json_type=dict[str, str | None] | list[Alternative | str],
    ),
]
Checks = Annotated[
    Sequence[Check | Mapping[str, Any]],
    About("Questions whose context is checked.", arguments.checks, json_type=list[Check]),
]
During = Annotated[
    tuple[When | None, When | None] | None,
    About(
        "Only facts with an event date from the first time up to, but not at, the second.",
        arguments.span,
        placeholder="START END",
        json_type=tuple[str, str],
    ),
]
EventDate = Annotated[
    When | Period | Sequence[When | Period] | None,
    About(
        "When it happened: a date, or 'last March'.",
        arguments.event_dates,
        placeholder="TIME",
        json_type=str | Period | list[str | Period],
    ),
]
FactValue = Annotated[
    str | int | float | None,
    About("The attribute's value.", arguments.fact_value, json_type=str | StrictInt | StrictFloat),
]
Premises = Annotated[
    str | Sequence[str],
    About("The id of a premise.", placeholder="FACT_ID", json_type=str | list[str]),
]
Record = Annotated[
    object, About("The record's fields.", record_input.record, json_type=dict[str, Any])
]
RecordId = Annotated[
    str | int | UUID,
    About("The subject of its facts.", record_input.record_id, "ID", json_type=str | StrictInt),
]
Statements = Annotated[
    Iterable[Mapping[str, Any]],
    About(
        "For each fact, the arguments of `remember`.",
        arguments.rows,
        json_type=list[dict[str, Any]],
    ),
]
Tags = Annotated[
    Metadata | None,
    About(
        "Metadata: plain values, or lists of them.",
        arguments.flat,
        placeholder="KEY=VALUE",
        json_type=dict[str, Scalar | list[Scalar]],
    ),
]
UnusedFor = Annotated[
    timedelta,
    About("How long unused. In JSON, seconds or an ISO 8601 duration.", arguments.duration),
]
Where = Annotated[
    Mapping[str, Any] | None,
    About(
        'Keep what has this metadata, or meets a condition such as {"$gt": 3}.',
        filters.where,
        placeholder="KEY=VALUE",
        json_type=dict[str, Any],
    ),
]
