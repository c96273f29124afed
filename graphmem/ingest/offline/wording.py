"""Facts as self-contained sentences in the third person."""

from collections.abc import Sequence
from typing import Literal

from graphmem.ingest.offline.clauses import Clause
from graphmem.ingest.offline.lexicon import third_person, verb, words
from graphmem.ingest.offline.people import spoken
from graphmem.ingest.offline.reading import Stance
from graphmem.ingest.offline.tokens import TIME, Tokens, starts, word_at
from graphmem.language.tokens import TextToken


def sentence(text: str) -> str:
    text = text.strip(" ,;:")
    return text[:1].upper() + text[1:] + "." * (not text.endswith((".", "!", "?")))


def stated(subject: str, says: str, value: str, stance: Stance | Literal["denied"]) -> str:
    """Conjugate a slot's wording: "live in" gives "The user no longer lives in Oslo."."""
    base, _, rest = says.partition(" ")
    rest = rest.replace("{}", value) if "{}" in rest else f"{rest} {value}".strip()
    if says.startswith("'s"):
        return stated(subject + says, "be", value, stance)
    finite = base if base == "was" else third_person(base)
    group = {
        "holds": finite,
        "ended": f"{finite} no longer" if base == "be" else f"no longer {finite}",
        "denied": f"{finite} not" if base in ("be", "was") else f"does not {base}",
        "former": f"used to {base}",
        "future": finite,  # It is read when its day has come.
    }[stance]
    return sentence(f"{subject} {group} {rest}")


def retold(tokens: Tokens, speaker: str, we: str = "", *, subject: str = "") -> str:
    """Some of a sentence's words, with the speaker in the third person.

    They are to follow `subject`: if that is the speaker, "my" is "their".
    """
    who = spoken(speaker)
    swaps = {"i": who, "me": who, "my": f"{who}'s", "mine": f"{who}'s", "myself": "themselves"}
    swaps |= {"we": "they", "us": "them", "our": "their", "ourselves": "themselves"}
    swaps |= {"we": we, "us": we, "our": f"{we}'s"} if we else {}
    swaps |= {"my": "their"} if subject == speaker else {}
    parts: list[str] = []
    agree = False
    for at, token in enumerate(tokens):
        contracted = token.word not in (TIME, "'s") and token.word != token.text.lower()
        text = token.word if contracted else token.text
        if token.word in swaps and (token.word == "i" or not token.text.isupper()):
            text = swaps[token.word]
        elif agree and not starts(tokens, at, "adverb", "negation"):
            base, forms = verb(token.word)
            present = token.word in ("am", "are") or ("base" in forms and "past" not in forms)
            text, agree = third_person(base) if present else text, False
        agree |= token.word == "i" or (token.word == "we" and bool(we))
        swaps |= {"my": "their"} if token.word == "i" else {}
        apart = at and (token.start > tokens[at - 1].end or (contracted and token.is_word))
        parts.append(" " * bool(apart and text != ",") + text)
    return "".join(parts)


def retold_clause(clause: Clause, subject: str, speaker: str, dated: Sequence[str] = ()) -> str:
    """The whole clause, with its subject named.

    Of the phrases that the fact is `dated` by, those such as "last week" would go stale.
    """
    lead = [t for t in clause.tokens[clause.opening : clause.verb_start] if t.word == TIME]
    lead = [TextToken(TIME, t.text[0].lower() + t.text[1:], t.start + 10**6, 0) for t in lead]
    stale = {
        phrase.lower()
        for phrase in dated
        if not words("deictic").isdisjoint(phrase.lower().split())
    }
    group = clause.tokens[clause.verb_start : clause.verb.at]
    rest = [t for t in group if t.word not in words("filler")]
    rest += [*clause.tokens[clause.verb.at : clause.end], *lead]
    rest = [t for t in rest if t.text.lower() not in stale]
    rest = [t for at, t in enumerate(rest) if not t.word == "," == word_at(rest, at + 1)]
    while stale and len(rest) > 1 and rest[-1].word in words("dangling"):
        rest.pop()
    if rest[-1].word in ("was", "were"):
        rest[-1] = TextToken("took place", "took place", rest[-1].start, rest[-1].end)
    who, other = spoken(subject), clause.subject.companion
    if clause.subject.kind == "attribute":
        who += f"'s {clause.subject.attribute} {clause.subject.qualifier}".rstrip()
    elif other and not clause.subject.third_person:
        who += " and " + (other.name or f"their {other.relation}")
    elif not clause.subject.third_person:
        return sentence(retold([TextToken("i", "I", -2, -1), *rest], speaker))
    told = retold(rest, speaker)
    return sentence(who + " " * (rest[0].word != "'s") + told)
