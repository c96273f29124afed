"""What an agent starting work must know.

It is read from the graph alone, with no index or model, and it depends on the clock only through
the date and what is in force. So a snapshot gives the same briefing for ever.
"""

import math
import textwrap
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, timedelta

from graphmem.kinds import BRIEFED_KINDS, KINDS, Kind
from graphmem.language.redact.fields import fit_for_a_prompt
from graphmem.model import Alternative, Context, Fact, Hit
from graphmem.query.outlines import Outline, Outlines
from graphmem.query.scope import Scope
from graphmem.search import tokens
from graphmem.search.render import Page, fact_line
from graphmem.text import normalise

_RECENT = timedelta(days=30)
_IMPORTANT = 0.5
_LEFT_OUT = "Left out"
_LONGEST_SHARE = 0.5
"""Where not everything fits, an item that would take more of the budget than this is cut."""
_SHORT_CHARS = (240, 60)
_SHORT_OPTIONS = 5


def briefing(scope: Scope, budget: int) -> Context:
    """Open work, then what binds, then what was learned; and a count of what is not shown."""
    held = Outlines(scope, BRIEFED_KINDS)
    minor = Counter(name for fact in held if (name := _minor(fact, scope)))
    queue = _queue([fact for fact in held if not _minor(fact, scope)], scope.reader)
    page = Page(budget, scope)
    all_fit = all(_add(page, fact, page.left) for fact in held.facts(queue))
    if all_fit and (not minor or _add_note(page, _listed(minor))):
        return page.finish()

    page = Page(budget, scope)
    waiting = Counter[str](fact.kind for fact in queue)
    # Room is kept for the note at its longest. On a small page it gives only the total.
    itemised = _note_cost(_listed(waiting + minor)) <= page.left / 4

    def note() -> str:
        return _listed(waiting + minor if itemised else {"fact": waiting.total() + minor.total()})

    kept = _note_cost(note())
    for fact in held.facts(queue):
        room = page.left - kept
        whole = _add(page, fact, min(room, budget * _LONGEST_SHARE))
        if not whole and not any(_add(page, fact, room, chars) for chars in _SHORT_CHARS):
            break
        waiting[fact.kind] -= 1
    if waiting + minor:
        _add_note(page, note())
    return page.finish()


def _minor(fact: Outline, scope: Scope) -> str | None:
    """What to call a fact that is only counted, whatever the budget."""
    if fact.kind == "lesson" and not fact.promoted_by:
        return "unpromoted lesson"
    if fact.kind == "observation":
        age = scope.valid_at.astimezone(UTC).date() - fact.rank[0].date()
        if fact.importance < _IMPORTANT or age > _RECENT:
            return "old or minor observation"
    return None


def _queue(held: list[Outline], reader: str | None) -> list[Outline]:
    """The order in which facts claim room. Sections take turns, so none crowds out the rest."""

    def urgency(fact: Outline) -> tuple[bool, float]:
        holder = fact.holder if fact.kind == "handoff" else None
        return bool(holder and reader and normalise(holder) != normalise(reader)), -fact.importance

    places = Counter[Kind]()

    def turn(fact: Outline) -> tuple[float, int]:
        places[fact.kind] += 1
        return places[fact.kind] / KINDS[fact.kind].share, BRIEFED_KINDS.index(fact.kind)

    latest_first = sorted(held, key=lambda fact: (fact.rank, fact.text, fact.id), reverse=True)
    return sorted(sorted(latest_first, key=urgency), key=turn)


def _add(page: Page, fact: Fact, room: float, chars: int | None = None) -> int:
    fact = fit_for_a_prompt(fact)
    shown = _shortened(fact, chars) if chars else fact
    line = fact_line(shown).removeprefix(f"{fact.kind}: ")
    notes = ["shortened"] * (shown != fact)
    notes += ["private"] * (fact.visibility == "private")
    notes += [f"id {fact.id}"] * bool(notes or fact.kind != "observation")
    hit = Hit(
        text=fact.text,
        score=fact.importance,
        fact=fact,
        space=fact.space,
        session_id=fact.session_id,
        document_date=fact.document_date,
        metadata=fact.metadata,
    )
    return page.add(
        KINDS[fact.kind].heading or "",
        f"{line} ({', '.join(notes)})" if notes else line,
        hit,
        section=BRIEFED_KINDS.index(fact.kind),
        at_most=room,
    )


def _shortened(fact: Fact, chars: int) -> Fact:
    """The start of its text and the names of what it rejected, without the reasons."""
    text = fact.text
    if len(text) > chars:
        text = f"{textwrap.wrap(text.strip()[: 2 * chars], chars)[0]} […]"
    options = [other.option for other in fact.alternatives if len(other.option) <= chars]
    options.sort(key=lambda option: option.casefold() not in text.casefold())
    changes = {
        "text": text,
        "value": fact.value if len(fact.value or "") <= chars else None,
        "alternatives": [Alternative(option=option) for option in options[:_SHORT_OPTIONS]],
    }
    return fact.model_copy(update=changes | {"rationale": None, "if_forgotten": None})


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name}{'s' * (count > 1)}" for name, count in counts.items())


def _note_cost(note: str) -> int:
    # The singular of a word may be estimated higher than its plural.
    return tokens.count(f"{_LEFT_OUT}:\n- {note}") + note.count(",") + 1


def _add_note(page: Page, note: str) -> int:
    return page.add(_LEFT_OUT, note, section=math.inf)
