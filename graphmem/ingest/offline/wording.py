"""Facts as self-contained sentences in the third person."""

from typing import Literal

from graphmem.ingest.offline.clauses import Clause
from graphmem.ingest.offline.lexicon import third_person, verb, words
from graphmem.ingest.offline.people import spoken
from graphmem.ingest.offline.tokens import TIME, Tokens, starts

Stance = Literal["holds", "ended", "former", "future"]


def sentence(text: str) -> str:
    text = text.strip(" ,;:")
    return text[:1].upper() + text[1:] + "." * (not text.endswith((".", "!", "?")))


def stated(subject: str, says: str, value: str, stance: Stance) -> str:
    """Conjugate a slot's wording: "live in" gives "The user no longer lives in Oslo."."""
    base, _, rest = says.partition(" ")
    rest = rest.replace("{}", value) if "{}" in rest else f"{rest} {value}".strip()
    finite = base if base == "was" else third_person(base)
    group = {
        "holds": finite,
        "ended": f"{finite} no longer" if base == "be" else f"no longer {finite}",
        "former": f"used to {base}",
        "future": f"will {base}",
    }[stance]
    return sentence(f"{subject} {group} {rest}")


def retold(tokens: Tokens, speaker: str) -> str:
    """Some of a sentence's words, with the speaker in the third person."""
    who = spoken(speaker)
    swaps = {"i": who, "me": who, "my": f"{who}'s", "mine": f"{who}'s", "myself": "themselves"}
    swaps |= {"we": "they", "us": "them", "our": "their", "ourselves": "themselves"}
    parts: list[str] = []
    agree = False
    for at, token in enumerate(tokens):
        contracted = token.word not in (TIME, "'s") and token.word != token.text.lower()
        text = token.word if contracted else token.text
        if token.word in swaps and (token.word == "i" or not token.text.isupper()):
            text = swaps[token.word]
        elif agree and not starts(tokens, at, "adverb", "negation"):
            base, forms = verb(token.word)
            present = token.word == "am" or ("base" in forms and "past" not in forms)
            text, agree = third_person(base) if present else text, False
        agree |= token.word == "i"
        apart = at and (token.start > tokens[at - 1].end or (contracted and token.is_word))
        parts.append(" " * bool(apart) + text)
    return "".join(parts)


def retold_clause(clause: Clause, subject: str, speaker: str) -> str:
    """The whole clause, with its subject named and a leading time phrase kept."""
    tokens = clause.tokens
    lead = tokens[clause.opening : clause.verb_start]
    dates = [at for at, token in enumerate(lead) if token.word == TIME]
    when = ""
    if dates:
        start = dates[0] - (dates[0] > 0 and lead[dates[0] - 1].word in words("time_lead"))
        when = retold(lead[start : dates[0] + 1], speaker)
        when = f" {when[0].lower()}{when[1:]}"
    rest = tokens[clause.verb_start : clause.end]
    if clause.subject.third_person:
        return sentence(f"{spoken(subject)} {retold(rest, speaker)}{when}")
    # Put "I" back, so that the verb agrees with the speaker's name.
    this = type(rest[0])("i", "I", -2, -1)
    return sentence(retold([this, *rest], speaker).replace(" are ", " is ", 1) + when)
