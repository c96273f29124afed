"""A known value in another case or language is a restatement, and no change.

The prompt asks a model to copy the known spelling. This mends the reply of one that does not, and
only where the model itself claims no change: it gives no link, no old value and no date.
"""

import re
from itertools import takewhile

from graphmem.ingest.validate.request import IndexedRequest, TurnText, stems
from graphmem.protocols import Candidate
from graphmem.text import normalise

_STEM, _ENDING = 3, 3


def known_spelling(fact: Candidate, said: TurnText, request: IndexedRequest) -> str | None:
    """The value that the slot already has, if the candidate's is that one spelled otherwise."""
    value, dated = fact.value, fact.since or fact.when or fact.tense != "present"
    if not value or fact.action != "assert" or fact.old_value or fact.kind == "event":
        return None
    if said.text.isascii() or not any(c.isalpha() and not c.isascii() for c in said.text):
        return None  # English names do not inflect: Columbia is not Columbus.
    slot = request.identity(fact.subject), fact.predicate
    for known in request.known.values():
        old = known.value or ""
        if (request.identity(known.subject), known.predicate) != slot or not old:
            continue
        if request.identity(old) == request.identity(value):
            return None
        if not (fact.updates or dated) and (_inflects(value, old) or _translates(fact, old, said)):
            return old
    return None


def _inflects(value: str, old: str) -> bool:
    """Whether two names differ only in the endings of their words."""
    ours, theirs = normalise(value).split(), normalise(old).split()

    def alike(a: str, b: str) -> bool:
        stem = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(a, b, strict=False))))
        ending = a[stem:] + b[stem:]
        short = max(len(a), len(b)) - stem <= _ENDING
        return a == b or (stem >= _STEM and short and not any(map(str.isnumeric, ending)))

    names = value[:1].isupper() and old[:1].isupper()
    return names and len(ours) == len(theirs) and all(map(alike, ours, theirs))


def _translates(fact: Candidate, old: str, said: TurnText) -> bool:
    """Whether the quote has the known value, and nothing else that the new one could be."""
    quote, value = fact.quote or said.text, fact.value or ""
    if old not in quote or stems(value) & said.stems or any(map(str.isnumeric, value + old)):
        return False
    rest = quote.replace(old, "").strip(" .!\u3002\uff01")
    return not re.search("[,;\u3001\uff0c]", rest) and not any(map(str.isupper, rest[1:]))
