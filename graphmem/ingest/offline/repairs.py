"""Corrections that lean on what was just said: "Sorry, not Boston, Austin"."""

import re
from collections.abc import Sequence

from graphmem.ingest.offline.lexicon import regex, table, words
from graphmem.protocols import Candidate
from graphmem.temporal.phrases import find

_LEAD = re.compile(r"^(?:in|on|at|to|for|since|an?|the) ", re.IGNORECASE)


def repairs(sentence: str, said: Sequence[Candidate]) -> list[tuple[Candidate, Candidate]]:
    """Those of the speaker's last facts that a sentence mends, each as it was and should be."""
    plain = sentence.rstrip(".! ")
    forms = (regex("voice", form) for form in table("voice")["repairs"])
    match = next(filter(None, (form.fullmatch(plain) for form in forms)), None)
    if not match:
        return []
    new, old, doing = (
        _LEAD.sub("", match.groupdict().get(k) or "") for k in ("new", "old", "verb")
    )
    said = [fact for fact in said if fact.action != "end" and doing.lower() in fact.quote.lower()]
    if not old:
        alike = {_LEAD.sub("", p) for fact in said for p in _parts(fact) if _sort(p) == _sort(new)}
        old = alike.pop() if len(alike) == 1 else ""
    if not old or _sort(new) == "clause" or _sort(old) != _sort(new):
        return []
    wrong = re.compile(rf"(?<!\w){re.escape(old)}(?!\w)", re.IGNORECASE)
    return [
        (fact, _mended(fact, wrong, new))
        for fact in said
        if any(map(wrong.search, _parts(fact) if fact.value else [fact.text, *fact.when]))
    ]


def _parts(fact: Candidate) -> list[str]:
    return [part for part in (fact.value, fact.since, fact.until, *fact.when) if part]


def _mended(fact: Candidate, wrong: re.Pattern[str], new: str) -> Candidate:
    def mended(text: str | None) -> str | None:
        return text and wrong.sub(lambda _: new, text, count=1)

    def date(phrase: str | None) -> str | None:
        return phrase and _LEAD.sub("", mended(phrase) or "")

    return fact.model_copy(
        update={
            "text": mended(fact.text),
            "value": mended(fact.value),
            "entities": [mended(name) for name in fact.entities],
            "since": date(fact.since),
            "until": date(fact.until),
            "when": [date(phrase) for phrase in fact.when],
            "action": "correct",
            "old_value": fact.value,
        }
    )


def _sort(phrase: str) -> str:
    """Only like replaces like."""
    phrase = _LEAD.sub("", phrase)
    if {*phrase.lower().split()} & words("pointer", "auxiliary", "wh", "possessive"):
        return "clause"
    if not phrase.isdecimal() and (find(f"in {phrase}") or find(f"on {phrase}")):
        return "time"
    if any(map(str.isdigit, phrase[:2])) or phrase.lower() in words("number"):
        return "number"
    return "words" if phrase.islower() and phrase not in words("place", "first_name") else "name"
