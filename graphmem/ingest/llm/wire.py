"""The schema that a model is asked to follow, and a reader for replies that stray from it."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from graphmem.ingest.llm.reply_json import Unusable, find_object
from graphmem.kinds import Kind
from graphmem.protocols import Action, Candidate, Extraction, Mention


class _ReplyModel(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value not in (None, "")}


class Triple(_ReplyModel):
    subject: str = ""
    predicate: str = ""
    value: str | None = None
    many: bool = True


class Time(_ReplyModel):
    when: list[str] = []
    since: str | None = None
    until: str | None = None
    tense: Literal["past", "present", "future"] = "present"
    ongoing: bool = True


class Change(_ReplyModel):
    action: Action = "assert"
    old_value: str | None = None
    updates: str | None = None
    extends: str | None = None
    derives: list[str] = []
    topic: str | None = None


class Option(_ReplyModel):
    option: str
    reason: str | None = None


class Work(_ReplyModel):
    rationale: str | None = None
    alternatives: list[Option] = []
    if_forgotten: str | None = None
    recipient: str | None = None


class ReplyFact(_ReplyModel):
    # The quote comes before the text, so that the model finds its evidence before it writes.
    id: str = ""
    turn: int | None = None
    quote: str = ""
    text: str
    kind: Kind = "state"
    triple: Triple | None = None
    time: Time | None = None
    entities: list[str] = []
    change: Change | None = None
    work: Work | None = None
    confidence: float = 1.0
    importance: float = 0.5


class ReplyEntity(_ReplyModel):
    name: str
    type: str | None = None
    aliases: list[str] = []


class Reply(_ReplyModel):
    facts: list[ReplyFact]
    entities: list[ReplyEntity]
    summary: str


@cache
def schema() -> dict[str, Any]:
    """The reply's JSON schema in OpenAI's strict form: every field required, and no other."""
    root = Reply.model_json_schema()
    for part in (root, *root["$defs"].values()):
        part.update(required=list(part["properties"]), additionalProperties=False)
        for field in part["properties"].values():
            field.pop("default", None)
            field.pop("title", None)
    return root


def read(text: str, handles: Mapping[str, str], first: int) -> Extraction:
    """The extraction in a reply, whose candidates will be numbered from `first`.

    `handles` maps the short ids of the prompt to links.
    """
    reply = find_object(text)
    facts: list[ReplyFact] = []
    malformed, lost = [], set()
    for number, item in enumerate(reply["facts"], 1):
        try:
            facts.append(ReplyFact.model_validate(_regrouped(item, f"n{number}")))
        except ValidationError as error:
            malformed.append(_described(item, error))
            lost.add(str(item.get("id", f"n{number}")) if isinstance(item, dict) else f"n{number}")
    if malformed and not facts:
        raise Unusable("none of its facts has the right shape")
    links = {fact.id: f"#{first + i}" for i, fact in enumerate(facts)} | dict(handles)
    candidates = [
        _candidate(fact, links, dict.fromkeys(lost, f"#{first + i}"))
        for i, fact in enumerate(facts)
    ]
    summary = reply.get("summary")
    entities = _mentions(reply.get("entities"), malformed)
    return Extraction(
        facts=candidates,
        entities=entities,
        summary=summary if isinstance(summary, str) and summary else None,
        malformed=malformed,
    )


def _regrouped(item: Any, id: str) -> Any:
    """Mend the usual departures from the schema: flat fields, a triple as a list, a lone time."""
    if not isinstance(item, dict):
        return item
    item = {"id": id, **item}
    if isinstance(item.get("triple"), list):
        item["triple"] = dict(zip(Triple.model_fields, item["triple"], strict=False))
    for group, part in (("triple", Triple), ("time", Time), ("change", Change), ("work", Work)):
        item[group] = item.get(group) or {k: item[k] for k in part.model_fields if k in item}
    if isinstance(item["time"], dict) and isinstance(item["time"].get("when"), str):
        item["time"] = {**item["time"], "when": [item["time"]["when"]]}
    if isinstance(kind := item.get("kind"), str):
        item["kind"] = kind.lower() if kind.lower() in get_args(Kind) else "note"
    return item


def _candidate(fact: ReplyFact, links: Mapping[str, str], lost: Mapping[str, str]) -> Candidate:
    """`lost` points a malformed premise back at this candidate, which is then refused."""
    change = fact.change or Change()
    fields = fact.model_dump(exclude={"id", "triple", "time", "change", "work"})
    for group in filter(None, (fact.triple, fact.time, change, fact.work)):
        fields |= group.model_dump()
    if fact.kind == "event" and "tense" not in (fact.time or Time()).model_fields_set:
        fields["tense"] = "past"
    premises = (links.get(link) or lost.get(link, link) for link in change.derives)
    fields |= {
        "subject": fields.get("subject") or None,
        "predicate": fields.get("predicate") or None,
        "updates": links.get(change.updates or "", change.updates),
        "extends": links.get(change.extends or "", change.extends),
        "derives": [link for link in premises if link],
    }
    return Candidate.model_validate(fields)


def _mentions(items: Any, malformed: list[str]) -> list[Mention]:
    """The entities that have the right shape. The others are added to `malformed`."""
    mentions = []
    for item in items if isinstance(items, list) else filter(None, [items]):
        try:
            entity = ReplyEntity.model_validate({"name": item} if isinstance(item, str) else item)
            mentions.append(Mention(**entity.model_dump()))
        except ValidationError as error:
            malformed.append(_described(item, error))
    return mentions


def _described(item: Any, error: ValidationError) -> str:
    problem = error.errors()[0]
    where = ".".join(map(str, problem["loc"])) or "item"
    return f"{json.dumps(item, ensure_ascii=False)} ({where}: {problem['msg']})"
