"""What a document may give: statements about named people and things, and nothing more.

Nobody said it, so it has no facts of the user's and gives no orders. Its facts have no links,
since each must hold for just as long as its own passage is in the document.
"""

import re

from graphmem.ingest.validate.request import Refusal, TurnText
from graphmem.protocols import Candidate, Turn

_NOBODY = re.compile(r"(?:I|(?i:me|my|we|our|you|your|(?:the )?user))(?:['’]\w+.*)?|us|document")
_OWNED = re.compile(r"(?:my|our|your|document's) ")
_OPENING = re.compile(r"(?:I|We|You|My|Our|Your|The user)\b")
_THE_USER = re.compile(r"\buser\b", re.IGNORECASE)
_ORDERS = ("constraint", "objective", "handoff")


def check_name(name: str | None, turn: Turn) -> None:
    if name and turn.role == "document" and (_NOBODY.fullmatch(name) or _OWNED.match(name)):
        raise Refusal(
            "evidence", f"a document's {name!r} is nobody: it does not speak for the user"
        )


def as_a_statement(fact: Candidate, said: TurnText) -> tuple[Candidate, bool]:
    """The candidate as a document's, and whether it has lost a link or a change."""
    for name in fact.subject, fact.value, *fact.entities:
        check_name(name, said.turn)
    if _OPENING.match(fact.text) or (_THE_USER.search(fact.text) and "user" not in said.stems):
        raise Refusal("evidence", "a document says it, not the user")
    if fact.derives:
        raise Refusal("evidence", "it is inferred, and a document's facts are only what it says")
    plain = {
        "kind": "note" if fact.kind in _ORDERS else fact.kind,
        "action": "assert" if fact.action == "correct" else fact.action,
        **dict.fromkeys(("updates", "extends", "old_value", "recipient")),
    }
    linked = bool(fact.updates or fact.extends or fact.action == "correct")
    return fact.model_copy(update=plain), linked
