"""What the REST routes take and give, beyond the values in `graphmem.model`.

A field has the name and the default of the `Memory` argument that it is passed to.
"""

from datetime import timedelta
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictFloat, StrictInt

from graphmem.kinds import Kind
from graphmem.memory import Memory
from graphmem.model import Alternative, Check, Period, Scalar, Visibility
from graphmem.view import View

Time = Annotated[
    str | None, Field(description="A year, month, day or instant, such as 2024-03-10T14:30Z.")
]
Count = Annotated[int, Field(ge=0, le=10_000_000)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Flat = dict[str, Scalar] | None
MOST_ITEMS = 10_000


class Problem(BaseModel):
    code: str
    message: str


class Failure(BaseModel):
    """Every error."""

    error: Problem


class Arguments(BaseModel):
    """An unknown name is refused: a misspelt `known_at` must not be answered with the present."""

    model_config = ConfigDict(extra="forbid")


class AsOf(Arguments):
    valid_at: Time = Field(None, description="What was true then. Default: `known_at`, else now.")
    known_at: Time = Field(None, description="By what the store knew then. Default: the latest.")
    snapshot: str | None = Field(None, description="A snapshot's name, in place of `known_at`.")

    def view(self, memory: Memory) -> View:
        return memory.as_of(self.valid_at, known_at=self.known_at, snapshot=self.snapshot)


class Budgeted(AsOf):
    budget: Count = 2000


class ProfileQuery(AsOf):
    subject: str = "user"
    budget: Count = 1000


class WhyQuery(AsOf):
    fact_id: str


class AblateQuery(Budgeted):
    fact_id: str


class DiffQuery(Arguments):
    a: str = Field(description="A snapshot's name or a time.")
    b: str | None = Field(None, description="The same. Default: now.")


def _example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


class Search(AsOf):
    model_config = _example(query="Where do I live?")

    query: str
    limit: int = Field(10, ge=0, le=MOST_ITEMS)
    history: bool = False
    where: Flat = None


class Ask(Budgeted):
    model_config = _example(query="Where do I live?", budget=2000)

    query: str
    session_id: str | None = None
    history: bool | None = None
    where: Flat = None


class Cypher(AsOf):
    model_config = _example(query="MATCH (f:Fact {space: $space}) RETURN f.text")

    query: str
    params: dict[str, Any] = {}
    limit: int = Field(1000, ge=1, le=MOST_ITEMS)


class Table(BaseModel):
    rows: list[dict[str, Any]]
    truncated: bool = Field(description="Whether there were more rows than `limit`.")


class Backdatable(Arguments):
    recorded_at: Time = Field(None, description="Backdates system time. Operators only.")


class Turn(BaseModel):
    """A message. The shapes of the common chat APIs are read too."""

    model_config = ConfigDict(extra="allow")

    role: str = "user"
    content: str | list[Any] | dict[str, Any] | None = None
    speaker: str | None = None
    at: str | float | None = None


def _as_sent(turn: Turn) -> dict[str, Any]:
    return turn.model_dump(exclude_unset=True)


class Add(Backdatable):
    model_config = _example(messages="I moved to Boston in March.", at="2024-06-10")

    messages: str | list[Annotated[Turn, AfterValidator(_as_sent)] | str]
    at: Time = None
    session_id: str | None = None
    visibility: Visibility = "team"
    metadata: Flat = None
    wait: bool = True


class Remember(Backdatable):
    model_config = _example(
        text="Ana works at Birch.", subject="Ana", predicate="employer", value="Birch"
    )

    text: str
    subject: str | None = None
    predicate: str | None = None
    value: str | StrictInt | StrictFloat | None = None
    kind: Kind | None = None
    many: bool | None = None
    at: Time = None
    event_date: str | Period | list[str | Period] | None = None
    valid_from: Time = None
    valid_to: Time = None
    ongoing: bool = False
    supersedes: str | None = None
    corrects: str | None = None
    extends: str | None = None
    derives: str | list[str] = []
    confidence: Fraction = 1.0
    importance: Fraction = 0.5
    rationale: str | None = None
    alternatives: dict[str, str | None] | list[Alternative | str] = []
    if_forgotten: str | None = None
    recipient: str | None = None
    checks: list[Check] = []
    visibility: Visibility | None = None
    metadata: Flat = None


class End(Backdatable):
    fact_id: str
    at: Time = None
    outcome: str | None = None


class Retract(Backdatable):
    fact_id: str
    reason: str | None = None


class Take(Arguments):
    fact_id: str
    force: bool = False


class Promote(Arguments):
    fact_id: str
    space: str | None = None


class Named(Arguments):
    name: str


class Merge(Named):
    into: str


class Reextract(Arguments):
    session_id: str | None = None


class Forget(Arguments):
    unused_for: timedelta = Field(description="Seconds, or an ISO 8601 duration such as P90D.")
    limit: int = Field(100, ge=1)
    dry_run: bool = True


class Restore(Arguments):
    fact_id: str | None = None


class Erase(Arguments):
    model_config = _example(session_id="s1", dry_run=True)

    fact_id: str | None = None
    session_id: str | None = None
    entity: str | None = None
    everything: bool = False
    dry_run: bool = False
