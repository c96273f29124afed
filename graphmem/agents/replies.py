"""What a tool tells the model: one line an item, with its id and dates, in a bounded block."""

from collections.abc import Sequence

from graphmem.language.memory_blocks import CLOSE, NOTICE, OPEN
from graphmem.language.redact.fields import fit_for_a_prompt, tallied
from graphmem.model import Fact, Hit, Receipt
from graphmem.search.render import NOTHING, day, fact_line, inert

_LINE_CHARS = 2000
_REPLY_CHARS = 30_000
_NO_MATCH = "No fact matches. Names must be exact; `search` finds by meaning."


def facts(found: Sequence[Fact], limit: int) -> str:
    """The latest `limit`, oldest first."""
    lines = _fitting([_fact(fact) for fact in reversed(found[-limit:])])[::-1]
    if left_out := len(found) - len(lines):
        lines.insert(0, f"{left_out} older facts are not shown: name a subject or a predicate.")
    return _block(lines or [_NO_MATCH])


def neighbours(found: Sequence[Fact], limit: int) -> str:
    lines = _fitting([_fact(fact) for fact in found[:limit]])
    if left_out := len(found) - len(lines):
        lines.append(f"{left_out} more facts are not shown: use `facts` with a predicate.")
    return _block(lines or [_NO_MATCH])


def paths(found: Sequence[Sequence[Fact]]) -> str:
    """A path is shown whole or not at all."""
    texts = ["\n".join([f"Path {n}:", *map(_fact, path)]) for n, path in enumerate(found, 1)]
    lines = _fitting(texts)
    if left_out := len(found) - len(lines):
        lines.append(f"{left_out} more paths are not shown.")
    return _block(lines or ["No path joins them within that many hops. Names must be exact."])


def hits(found: Sequence[Hit]) -> str:
    lines = _fitting([_hit(hit) for hit in found])
    if left_out := len(found) - len(lines):
        lines.append(f"{left_out} weaker results are not shown.")
    return _block(lines)


def written(verb: str, fact: Fact) -> str:
    return _block([f"{verb}:", _fact(fact)])


def receipt(done: Receipt) -> str:
    turns = f"{done.turns} new message{'s' * (done.turns != 1)}"
    lines = [f"Stored {turns} in session {inert(done.session_id)}."]
    if done.redacted:
        lines.append(f"Redacted, and not stored: {tallied(done.redacted)}.")
    sections = {
        "Facts added": [_fact(fact) for fact in done.added],
        "Facts replaced": [_fact(fact) for fact in done.replaced],
        "Not kept as facts": [_clipped(f"- {r.text} ({r.reason})") for r in done.rejected],
    }
    for heading, items in sections.items():
        lines += [f"{heading}:", *items] if items else []
    if done.notice:
        lines.append(done.notice)
    elif done.turns and not done.added:
        lines.append("The text is searchable, but gave no new fact. Use `remember` to state one.")
    shown = _fitting(lines)
    return _block(shown + ["The rest is not shown."] * (len(shown) < len(lines)))


def _fact(fact: Fact) -> str:
    fact = fit_for_a_prompt(fact)
    slot = f"{{{fact.subject} / {fact.predicate}}} " if fact.predicate else ""
    short = fact.model_copy(update={"text": _clipped(fact.text)})
    return f"- {_clipped(slot + fact_line(short), 2 * _LINE_CHARS)} (id {fact.id})"


def _hit(hit: Hit) -> str:
    line = _fact(hit.fact) if hit.fact else _passage(hit)
    path = " ".join(fact.text for fact in hit.path)
    return f"{line} Reached through: {_clipped(path)}" if path else line


def _passage(hit: Hit) -> str:
    return _clipped(f"- Passage, said {day(hit.document_date)}: {hit.text}")


def _clipped(text: str, most: int = _LINE_CHARS) -> str:
    text = inert(text)
    return text if len(text) <= most else f"{text[:most]} (cut short)"


def _fitting(lines: list[str]) -> list[str]:
    size = 0
    return [line for line in lines if (size := size + len(line)) <= _REPLY_CHARS]


def _block(lines: list[str]) -> str:
    """The tags keep a reply from being learnt again when the transcript that holds it is added."""
    return "\n".join([OPEN, NOTICE, *(lines or [NOTHING]), CLOSE])
