"""A run of auxiliaries and a main verb: its tense, polarity and mood."""

from dataclasses import dataclass, replace
from typing import Literal

from graphmem.ingest.offline.lexicon import Form, listed_verb, verb, words
from graphmem.ingest.offline.tokens import Tokens, adverb, starts, word_at

Tense = Literal["past", "perfect", "present", "future"]
Phase = Literal["holds", "starts", "stops", "former"]
_PHASES: dict[str, Phase] = {
    "start": "starts",
    "begin": "starts",
    "switch": "starts",
    "stop": "stops",
    "quit": "stops",
}


@dataclass(slots=True)
class VerbGroup:
    """What a run of auxiliaries and a main verb come to."""

    base: str = ""
    at: int = 0
    end: int = 0
    """Where what follows it starts: after the "not" of "is not"."""
    tense: Tense = "present"
    phase: Phase = "holds"
    negated: bool = False
    progressive: bool = False
    unreal: bool = False
    intended: bool = False
    """ "Plan to", which is less than a schedule."""


def _skip_adverbs(tokens: Tokens, at: int, group: VerbGroup) -> int:
    while True:
        if size := starts(tokens, at, "negation"):
            group.negated = not group.negated
            group.unreal |= word_at(tokens, at + 1) in ("only", "just")
        elif size := starts(tokens, at, "hedge"):
            group.unreal = True
        elif not (size := adverb(tokens, at)):
            return at
        at += size


def verb_group(tokens: Tokens, at: int, skip: int = 0, terse: bool = False) -> VerbGroup | None:
    group = VerbGroup()
    at += not skip and word_at(tokens, at) in ("all", "both", "myself")
    at = max(_skip_adverbs(tokens, at, group), skip)
    word = word_at(tokens, at)
    wanted: set[Form] = {"base", "s", "past"}
    if word == "will" or word in words("modal"):
        at = _skip_adverbs(tokens, at + 1, group)
        group.tense = "future" if word == "will" else "present"
        unable = word == "can" and group.negated and word_at(tokens, at) in words("unable")
        group.unreal |= word != "will" and not unable
        wanted = {"base"}
    elif terse and verb(word)[1] == {"ing"}:
        group.progressive = True
    elif skip and verb(word)[1] == {"participle"}:
        group.tense = "perfect"
    elif word != "'s" and not verb(word)[1] & wanted:
        return None
    elif "past" in verb(word)[1] and (word in words("mostly_past") or "base" not in verb(word)[1]):
        group.tense = "past"
    while at < len(tokens):
        word = tokens[at].word
        group.base, group.at, group.end = "be" if word == "'s" else verb(word)[0], at, at + 1
        trial = replace(group)
        after = _skip_adverbs(tokens, at + 1, trial)
        following = _governed(tokens, after, trial)
        if following is None:
            if group.base not in ("be", "have"):
                return group
            return replace(trial, end=max(trial.end, after if trial.negated else 0))
        group, at = trial, following
    return None


def _governed(tokens: Tokens, at: int, group: VerbGroup) -> int | None:
    """If the group's verb only frames another, note what it adds and say where that one is."""
    word, after = word_at(tokens, at), word_at(tokens, at + 1)
    base, own = group.base, tokens[group.at].word
    if word in ("to", "on", "up") and verb(after)[1] & {"base", "ing"}:
        if own == "used" and tokens[group.at - 1].word not in ("am", "is", "are"):
            group.phase = "former"
        elif own in ("going", "planning", "plan", "plans") and word != "up":
            group.unreal |= group.tense in ("past", "perfect")
            group.tense, group.progressive, group.intended = "future", False, own != "going"
        elif base in _PHASES:
            group.phase = _PHASES[base]
        elif base == "give":
            group.phase = "stops"
        elif own == "had" and word == "to":
            group.unreal |= group.negated
        elif own not in words("achieving"):
            return None
        return at + 1
    forms = verb(word)[1]
    if word == "gonna" and base == "be":
        group.unreal |= group.tense == "past"
        group.tense = "future"
        return at + 1
    if at < len(tokens) and tokens[at].capitalised:
        return None
    if base == "do" and "base" in forms:
        return at
    has_been = word == "been" or (base == "be" and own in ("is", "'s") and word in words("active"))
    if (base == "have" or has_been) and ("participle" in forms or word == "got"):
        if word == "got" and _opens_object(tokens, at + 1):
            group.base, group.end = "have", at + 1  # "I've got a dog"
            return None
        if group.tense == "present":
            group.tense = "perfect"
        return at
    if "ing" in forms and (base == "be" or (base in _PHASES and listed_verb(word))):
        noun = base != "be" or (
            own == "is" and word_at(tokens, at + 1) in ("", ".", ",", "and", "now")
        )
        if word in words("pastime") and noun and not _has_object(tokens, at):
            return None
        group.progressive |= base == "be"
        group.phase = _PHASES.get(base, group.phase)
        return at
    return None


def _opens_object(tokens: Tokens, at: int) -> bool:
    """Tells "got asthma" from "got married" and "got into chess"."""
    word = word_at(tokens, at)
    other = word in words("preposition", "adverb", "bygone") or word in ("", "rid", "myself")
    return not (other or "participle" in verb(word)[1])


def _has_object(tokens: Tokens, at: int) -> bool:
    """Tells "quit running the shop" from "quit running"."""
    return word_at(tokens, at + 1) in words("determiner", "possessive")
