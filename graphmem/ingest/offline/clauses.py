"""A sentence's asserted clauses: for each, the subject, the verb group and what follows it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from graphmem.ingest.offline.lexicon import Form, listed_verb, verb, words
from graphmem.ingest.offline.subjects import Subject, read_subject
from graphmem.ingest.offline.tokens import TIME, Token, Tokens, first, has, starts, word_at

Tense = Literal["past", "perfect", "present", "future"]
Phase = Literal["holds", "starts", "stops", "former"]
_BREAKS = {",", ";", ":", "-", "–", "—", "(", ")", "!"}
_PHASES: dict[str, Phase] = {
    "start": "starts",
    "begin": "starts",
    "switch": "starts",
    "stop": "stops",
    "quit": "stops",
}


@dataclass(slots=True)
class Verb:
    """What a run of auxiliaries and a main verb come to."""

    base: str = ""
    at: int = 0
    tense: Tense = "present"
    phase: Phase = "holds"
    negated: bool = False
    progressive: bool = False
    unreal: bool = False


@dataclass(slots=True, frozen=True)
class Clause:
    sentence: str
    tokens: Tokens
    """The whole sentence's."""
    opening: int
    """Where the clause starts, with its leading adverbs and time phrases."""
    verb_start: int
    end: int
    subject: Subject
    verb: Verb

    @property
    def own(self) -> Tokens:
        return self.tokens[self.opening : self.end]


def clauses(sentence: str, tokens: Tokens) -> list[Clause]:
    """The clauses that the sentence asserts: not those it asks, supposes or reports."""
    found = list(_scan(sentence, tokens))
    ends = [clause.opening for clause in found[1:]] + [len(tokens)]
    found = [
        replace(clause, end=_trimmed(tokens, clause.verb.at, end))
        for clause, end in zip(found, ends, strict=False)
    ]
    return [c for c in found if not c.verb.unreal and _asserted(c)]


def question_start(tokens: Tokens) -> int | None:
    """Where the sentence starts to ask."""
    if not any(token.word == "?" for token in tokens[-3:]):
        asks = word_at(tokens, 0) in words("auxiliary") and word_at(tokens, 1) in ("i", "we", "you")
        return 0 if asks else None
    for at, token in enumerate(tokens):
        opens = at == 0 or tokens[at - 1].word in _BREAKS or tokens[at - 1].word in ("so", "and")
        if opens and (token.word in words("wh", "auxiliary") or token.word == "any"):
            return at
    return 0


def _asserted(clause: Clause) -> bool:
    tokens, at = clause.tokens, clause.verb.at
    if has(tokens[:at], "unreal", "reporting") or has(tokens[at:], "joking"):
        return False
    if has(clause.tokens[clause.opening : at], "hedge"):
        return False
    condition = any(token.word in ("if", "unless") for token in clause.own)
    if condition and not any(token.word in ("wondering", "wonder") for token in clause.own):
        return False
    asking = question_start(tokens)
    if asking is None or at < asking:
        return True
    return has(tokens[max(clause.opening - 2, 0) : clause.verb_start], "presupposing")


def _trimmed(tokens: Tokens, verb_at: int, end: int) -> int:
    while end > verb_at + 1 and (
        tokens[end - 1].word in _BREAKS - {")"} | {".", "?"}
        or tokens[end - 1].word in words("conjunction")
    ):
        end -= 1
    return end


def _scan(sentence: str, tokens: Tokens) -> Iterator[Clause]:
    """Try for a subject and a verb wherever a clause can open."""
    at, last = 0, None
    while at < len(tokens):
        clause = _clause_at(sentence, tokens, at, last)
        if clause:
            yield clause
            last = clause
        at = _next_opening(tokens, clause.verb.at + 1 if clause else at)


def _next_opening(tokens: Tokens, at: int) -> int:
    while at < len(tokens):
        size = (tokens[at].word in _BREAKS) or starts(tokens, at, "conjunction")
        at += size or 1
        if size:
            break
    return at


def _clause_at(sentence: str, tokens: Tokens, opening: int, last: Clause | None) -> Clause | None:
    at = opening
    while True:
        lead = _lead(tokens, at)
        if lead < 2 and (read := read_subject(tokens, at)):
            subject, verb_start = read
            if (group := _verb_group(tokens, verb_start)) and _agrees(subject, tokens, verb_start):
                return Clause(sentence, tokens, opening, verb_start, len(tokens), subject, group)
        if not lead:
            break
        at += lead
    return _without_subject(sentence, tokens, opening, at, last)


def _lead(tokens: Tokens, at: int) -> int:
    """How many tokens from `at` are an adverb, a time or an aside that can precede a subject."""
    for size in (0, 1, 2):
        if word_at(tokens, at + size) == TIME:
            return size + 1 + (word_at(tokens, at + size + 1) == ",")
        if word_at(tokens, at + size) not in words("time_lead"):
            break
    size = starts(tokens, at, "lead_in", "adverb", "hedge", "bygone", "negation")
    return size and size + (word_at(tokens, at + size) == ",")


def _without_subject(
    sentence: str, tokens: Tokens, opening: int, at: int, last: Clause | None
) -> Clause | None:
    """A verb that shares the last subject, or opens a terse note: "Just moved to Oslo"."""
    word = word_at(tokens, at)
    if not listed_verb(word) or not (group := _verb_group(tokens, opening, skip=at)):
        return None
    forms = verb(word)[1]
    if last is None:
        terse = word in words("terse") and not any(t.word == "," for t in tokens[at:])
        if not terse or any(t.word.isalpha() and t.text.istitle() for t in tokens[1:opening]):
            return None
        return Clause(sentence, tokens, opening, at, len(tokens), Subject("speaker"), group)
    joined = {t.word for t in tokens[opening - 1 : at]} & {"and", "but", "then", "so", "now"}
    if not joined or (tokens[at].capitalised and at > 0):
        return None
    if "base" in forms and "past" not in forms:
        # "I want to quit and move to Rome" does not say that I move.
        infinitive = any(t.word in ("to", *words("modal")) for t in tokens[last.verb.at : at])
        if (infinitive and "now" not in joined) or last.subject.third_person:
            return None
        group.unreal |= last.verb.unreal or last.verb.negated or last.verb.tense == "future"
    group.unreal |= last.verb.unreal and "but" not in joined
    return Clause(sentence, tokens, opening, opening, len(tokens), last.subject, group)


def _agrees(subject: Subject, tokens: Tokens, at: int) -> bool:
    """A name takes "lives", not "live": that tells "Ana lives" from "Prices live"."""
    while size := starts(tokens, at, "adverb", "negation"):
        at += size
    word = word_at(tokens, at)
    if subject.kind != "name" or word in words("modal") or word in ("will", "'s"):
        return True
    return word not in ("are", "were", "am") and bool(verb(word)[1] & {"s", "past"})


def _skip_adverbs(tokens: Tokens, at: int, group: Verb) -> int:
    while True:
        if size := starts(tokens, at, "negation"):
            group.negated = not group.negated
            group.unreal |= word_at(tokens, at + 1) in ("only", "just")
        elif size := starts(tokens, at, "hedge"):
            group.unreal = True
        elif not (size := starts(tokens, at, "adverb")):
            return at
        at += size


def _verb_group(tokens: Tokens, at: int, skip: int = 0) -> Verb | None:
    group = Verb()
    at = max(_skip_adverbs(tokens, at, group), skip)
    word = word_at(tokens, at)
    wanted: set[Form] = {"base", "s", "past"}
    if word == "will" or word in words("modal"):
        at = _skip_adverbs(tokens, at + 1, group)
        group.tense = "future" if word == "will" else "present"
        unable = word == "can" and group.negated and word_at(tokens, at) in words("unable")
        group.unreal |= word != "will" and not unable
        wanted = {"base"}
    elif word != "'s" and not verb(word)[1] & wanted:
        return None
    elif "past" in verb(word)[1] and (word == "quit" or "base" not in verb(word)[1]):
        group.tense = "past"
    while True:
        word = word_at(tokens, at)
        group.base, group.at = "be" if word == "'s" else verb(word)[0], at
        trial = replace(group)
        following = _governed(tokens, _skip_adverbs(tokens, at + 1, trial), trial)
        if following is None:
            return trial if trial.base in ("be", "have") else group
        group, at = trial, following


def _governed(tokens: Tokens, at: int, group: Verb) -> int | None:
    """If the group's verb only frames another, note what it adds and say where that one is."""
    word, after = word_at(tokens, at), word_at(tokens, at + 1)
    base, own = group.base, tokens[group.at].word
    if word in ("to", "on", "up") and verb(after)[1] & {"base", "ing"}:
        if own == "used" and tokens[group.at - 1].word not in ("am", "is", "are"):
            group.phase = "former"
        elif own in ("going", "planning", "plan", "plans") and word != "up":
            group.unreal |= group.tense in ("past", "perfect")
            group.tense, group.progressive = "future", False
        elif base in _PHASES:
            group.phase = _PHASES[base]
        elif base == "give":
            group.phase = "stops"
        elif own not in ("managed", "got", "ended"):
            return None
        return at + 1
    forms = verb(word)[1]
    if at < len(tokens) and tokens[at].capitalised:
        return None
    if base == "do" and "base" in forms:
        return at
    if (base == "have" or word == "been") and "participle" in forms:
        group.unreal |= own == "had" and group.negated
        if group.tense == "present" and word != "got":
            group.tense = "perfect"
        return at
    if "ing" in forms and (base == "be" or (base in _PHASES and listed_verb(word))):
        if base in _PHASES and word in words("pastime"):
            return None
        group.progressive |= base == "be"
        group.phase = _PHASES.get(base, group.phase)
        return at
    return None


def time_role(tokens: Tokens, at: int) -> Literal["since", "until", "when"]:
    """Whether the time phrase at `at` opens, closes or dates what its clause says."""
    around = [word_at(tokens, at - 1), *tokens[at].text.lower().split()[:1]]
    if {"until", "till", "through"} & {*around}:
        return "until"
    return "since" if {"since", "for", "starting", "of", "as", "effective"} & {*around} else "when"


def times(clause: Clause, taken: Tokens = ()) -> dict[str, list[Token]]:
    """The clause's own time phrases by role, leaving out those in a value or a relative clause."""
    found: dict[str, list[Token]] = {"since": [], "until": [], "when": []}
    rest = clause.tokens[clause.verb.at : clause.end]
    relative = first(rest, "relative")
    end = clause.end if relative is None else clause.verb.at + relative
    for at in range(clause.opening, end):
        if clause.tokens[at].word == TIME and clause.tokens[at] not in taken:
            found[time_role(clause.tokens, at)].append(clause.tokens[at])
    return found
