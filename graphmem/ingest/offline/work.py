"""Decisions, rules, hazards, lessons, objectives and handoffs, in the forms of `work.toml`."""

import re
from typing import Any

from graphmem.ingest.offline import phrases, values
from graphmem.ingest.offline.lexicon import regex, table, words
from graphmem.ingest.offline.people import TEAM, spoken
from graphmem.ingest.offline.reading import CONFIDENCE
from graphmem.ingest.offline.tokens import TIME, Tokens, first, has, span, starts, tokenise, word_at
from graphmem.ingest.offline.wording import retold, sentence
from graphmem.model import Alternative
from graphmem.protocols import Candidate, Turn


def may_hold_work(text: str) -> bool:
    """A quick test that spares reading most of what an assistant says."""
    lowered = text.lower()
    return any(cue in lowered for cue in table("work")["assistant_cues"])


def work(said: str, turn: Turn) -> Candidate | None:
    """The fact that the first form to match a sentence gives."""
    plain = said.replace("\u2019", "'")
    for row in table("work")["forms"]:
        allowed = turn.role == "user" or row.get("assistant")
        if allowed and (match := regex("work", "{opening}" + row["pattern"]).match(plain)):
            return None if said.endswith(("?", ":")) else _fact(said, turn, match, row)
    return None


def _fact(said: str, turn: Turn, match: re.Match[str], row: dict[str, Any]) -> Candidate | None:
    whole = said[match.start("said") :].rstrip(".! ")
    tokens, body = tokenise(whole), tokenise(said[match.start("body") :].rstrip(".! "))
    marks = ("reason", "explaining") if row.get("rejects") else ("reason",)
    cut = first(body, *marks)
    main, why = body[:cut], () if cut is None else body[cut + starts(body, cut, *marks) :]
    vague = has(main[:3], "anaphor", "wh") and not row.get("labelled")
    if not main or vague or has(body, "joking"):
        return None
    if row["kind"] == "decision" and has(main, "unreal"):
        return None
    reason = retold(why, turn.speaker).removeprefix("of ") or None
    group = word_at(tokens, 0) != "i"
    fields: dict[str, Any] = {"rationale": reason, "recipient": match.groupdict().get("to")}
    if row["kind"] == "decision":
        fields |= _options(said[match.start("body") :], main, reason, bool(row.get("rejects")))
    elif row["kind"] == "constraint":
        ends = (t.text for t in main if t.word == TIME and t.text.lower().startswith("until"))
        fields["until"] = next(ends, None)
    return Candidate(
        text=sentence(retold(tokens, turn.speaker, we=spoken(TEAM))),
        kind=row["kind"],
        subject=TEAM if group else turn.speaker,
        confidence=CONFIDENCE,
        **fields,
    )


def _options(said: str, main: Tokens, reason: str | None, rejects: bool) -> dict[str, Any]:
    """What a decision chose and turned down. Choosing B instead of A replaces a choice of A."""
    at = starts(main, 0, "choosing")
    end = values.read("thing", main, at, ("rejected", "ruled"))
    option = span(said, phrases.bare(main[at:end]))
    if rejects:
        whole = span(said, main[at:]).rstrip(",;- ")
        return {"alternatives": [Alternative(option=option or whole, reason=reason)]}
    other = first(main[end:], "passed_over")
    start = len(main) if other is None else end + other + starts(main, end + other, "passed_over")
    start += starts(main, start, "choosing")
    loser = span(said, phrases.bare(main[start : values.read("thing", main, start)]))
    fields: dict[str, Any] = {"alternatives": [Alternative(option=loser)] if loser else []}
    if option and (at or word_at(main, 0) != "to") and main[end - 1].word not in words("vague"):
        aim = next((i + 1 for i in range(end, len(main)) if main[i].word in ("for", "as")), None)
        purpose = phrases.bare(main[aim : phrases.phrase_end(main, aim)]) if aim else ()
        topic = "_".join(token.word for token in purpose if token.is_word)
        fields |= {"predicate": f"choice_for_{topic}" if topic else "choice", "many": True}
        fields |= {"value": option, "old_value": loser or None}
    return fields
