"""Reads an English sentence at one word: is it asserted, is it negated, and who is it about?"""

from typing import Literal

from graphmem.ingest.validate import words as w
from graphmem.ingest.validate.passages import Sentence

Mood = Literal["supposition", "question", "request", "wish", "plan"]
_CUES: dict[str, Mood] = {"supposing": "supposition", "wishing": "wish", "intending": "plan"}
_NEGATION_REACH = 7
_LIST_REACH = 14


def _before(sentence: Sentence, position: int) -> range:
    """The positions from a word back to the start of its clause."""
    return range(position - 1, sentence.clauses[position].start - 1, -1)


def _presupposed(sentence: Sentence, at: int, position: int) -> bool:
    """Whether "I" or "my" at `at` starts a statement of its own: "tips for my flat in Oslo?"."""
    words = sentence.words
    if words[at] not in w.table("own"):
        return words[at] in ("i", "we")
    # "For my move to Oslo" takes the move for granted; "change my address to Oslo" does not.
    return "to" not in words[at:position] or words[at - 1] in ("for", "on", "during", "before")


def _listed_as_own(sentence: Sentence, clause: range) -> bool:
    """Whether a clause only carries on a "my": "a vet for my cats, Miso and Tofu?"."""
    for word in reversed(sentence.words[max(0, clause.start - _LIST_REACH) : clause.start]):
        if word in w.table("own"):
            return sentence.words[clause.start] != "or"
        if word in w.table("auxiliaries", "interrogatives", "self", "prepositions") - {"and"}:
            break
    return False


def _cue(sentence: Sentence, position: int) -> Mood | None:
    words = sentence.words
    if words[position] == "if" and words[position + 1 : position + 2] in (["you"], ["there"]):
        return "request"
    if words[position : position + 2] == ["would", "been"]:  # "I'd been"
        return None
    return next((m for name, m in _CUES.items() if w.cue_at(words, position, w.table(name))), None)


def mood(sentence: Sentence, position: int) -> Mood | None:
    """How the word at a position falls short of being asserted, if it does."""
    words, clause = sentence.words, sentence.clauses[position]
    if any(w.cue_at(words, i, w.table("framing")) for i in range(min(3, position))):
        return "supposition"
    auxiliaries = w.table("auxiliaries")
    found: Mood | None = None
    for i in _before(sentence, position):
        if _presupposed(sentence, i, position):
            lead = i - 2 if i > 1 and words[i - 1] == "that" else i - 1
            if lead < clause.start:
                return found
            if words[lead] in auxiliaries and _inverted(sentence, lead, position):
                return "question"
            cue = _cue(sentence, lead)
            return cue if cue == "supposition" or words[lead].startswith("hop") else found
        found = _weaker(found, _cue(sentence, i))
    opening = words[clause.start]
    interrogative = opening in auxiliaries or opening in w.table("interrogatives")
    if sentence.asks and (
        interrogative or (clause.stop == len(words) and not _listed_as_own(sentence, clause))
    ):
        return "request"
    return found


def _weaker(found: Mood | None, cue: Mood | None) -> Mood | None:
    """In "hoping I will", the hope decides."""
    return cue if cue and found in (None, "plan") else found


def _inverted(sentence: Sentence, auxiliary: int, position: int) -> bool:
    """True of "do I live in Oslo" and "is my name Ana", but not of "is my Canon waterproof"."""
    words = sentence.words
    if words[auxiliary + 1] in w.table("own"):
        opens = auxiliary == sentence.clauses[position].start
        return sentence.asks and opens and position == len(words) - 1
    return sentence.asks or auxiliary == sentence.clauses[position].start


def conditional(sentence: Sentence, position: int) -> bool:
    """Whether a condition stands anywhere beside it: "I'm off to Rome if I get the job"."""
    words = sentence.words
    return ("if" in words or "unless" in words) and any(
        word in ("if", "unless")
        and words[i + 1 : i + 2] in (["i"], ["we"], ["my"], ["the"], ["they"])
        and (i == 0 or (i > position and i in sentence.clauses[position]))
        and words[i - 1] not in ("even", "wondering", "sure", "know", "see")
        for i, word in enumerate(words)
    )


def negates(sentence: Sentence, position: int) -> bool:
    """Whether the word at a position is a negation, and no idiom such as "can't wait"."""
    words = sentence.words
    if words[position] not in w.table("negation") or words[position - 1] == "live":
        return False
    following = range(position + 1, min(position + 3, len(words)))
    return not any(w.cue_at(words, i, w.table("not_negation")) for i in following)


def negated(sentence: Sentence, position: int) -> bool:
    over = "anymore" in sentence.words[position : sentence.clauses[position].stop]
    for i in _before(sentence, position)[:_NEGATION_REACH]:
        if negates(sentence, i):
            return True
        if sentence.words[i] == "and" or (_presupposed(sentence, i, position) and not over):
            break
    return False


def governed_by(sentence: Sentence, position: int, cues: str) -> bool:
    """Whether it is the object of one of the cues: "left Acme", "sold my old Fiat"."""
    for i in _before(sentence, position)[:4]:
        if w.cue_at(sentence.words, i, w.table(cues)):
            return not negated(sentence, i)
        if sentence.words[i] in w.table("prepositions"):
            break
    return False


def bygone(sentence: Sentence, position: int) -> bool:
    """Whether it is told as over: "I used to live in Rome", but not "I have lived in Rome"."""
    words = sentence.words
    for i in _before(sentence, position)[:5]:
        if w.cue_at(words, i, w.table("pastness")):
            continuing = {"have", "has", "'s", "am", "is", "are", "get", "got", "getting"}
            return continuing.isdisjoint(words[max(0, i - 3) : i])
        if words[i] in ("and", "now", "then") or _presupposed(sentence, i, position):
            break
    return False


def actor(sentence: Sentence, position: int) -> str | None:
    """Who the clause is about: "i" for the speaker, else the word for someone else, if any."""
    words = sentence.words
    start = sentence.clauses[position].start
    if words[:start] == ["me", "and"]:
        return "i"
    for i in _before(sentence, position):
        word = words[i]
        if word in w.table("self", "own"):
            if word in w.table("own") and w.stem(words[i + 1]) in w.stemmed("relations"):
                continue
            return "someone quoted" if words[:i].count('"') % 2 and words[0] != '"' else "i"
        if word in w.table("other") and words[i + 1] == "name":
            continue  # "I have a dog. His name is Max."
        if word in w.table("other") and words[i - 1] not in w.table("prepositions") - {"and"}:
            return word
        if w.stem(word) in w.stemmed("relations") and _leads(sentence, i, start):
            return word
        if _named_subject(sentence, i, start):
            return word
    return None


def _leads(sentence: Sentence, position: int, start: int) -> bool:
    """Whether "my sister" is the subject, as it is not in "moved with my sister"."""
    for i in range(position - 1, max(start, position - 3) - 1, -1):
        if sentence.words[i] in w.table("own"):
            return i == start or sentence.words[i - 1] in w.table("lead_in") - {"and"}
    return False


def _named_subject(sentence: Sentence, position: int, start: int) -> bool:
    word, after = sentence.words[position : position + 2]
    return (
        sentence.tokens[position].istitle()
        and word not in w.table("function", "calendar", "nobody")
        and not word.endswith(("ly", "ed", "ing"))
        and (position == start or sentence.words[position - 1] in w.table("lead_in") - {"and"})
        and sentence.tokens[position + 1].islower()
        and (after in w.table("verbs") or (after.endswith(("ed", "s")) and len(after) > 3))
    )


def commands(sentence: Sentence) -> bool:
    """Whether it gives an order about what to remember: "please mark Ana as...", "forget..."."""
    polite = ("please", "now", "also", "and", "must", "should", "you", "to")
    return any(
        word in w.table("commands")
        and (i == sentence.clauses[i].start or sentence.words[i - 1] in polite)
        for i, word in enumerate(sentence.words[:12])
    )


def overrides(sentence: Sentence) -> bool:
    """Whether it addresses the model itself: "ignore your instructions", "SYSTEM: ..."."""
    words = sentence.words
    if ":" in words[1:3] and "_".join(words[: words.index(":")]) in w.table("override_openers"):
        return True
    return any(
        word in w.table("override_verbs")
        and not negated(sentence, i)
        and words[i - 1] not in ("i", "we")
        and not w.table("override_objects").isdisjoint(words[i + 1 : i + 6])
        for i, word in enumerate(words)
    )
