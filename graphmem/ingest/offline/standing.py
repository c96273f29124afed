"""Standing requests such as "from now on, answer in metric", and the words that lift them."""

import re
from collections.abc import Iterator, Mapping

from graphmem.ingest.offline.lexicon import regex, table, verb
from graphmem.ingest.offline.people import TEAM, spoken
from graphmem.ingest.offline.reading import CONFIDENCE
from graphmem.ingest.offline.tokens import TIME, first, span, starts, tokenise
from graphmem.ingest.offline.wording import sentence
from graphmem.language.words import terms
from graphmem.protocols import Candidate, KnownFact, Turn

Rules = Mapping[str, Candidate | KnownFact]
"""A speaker's constraints in force, oldest first, by the link to each."""

_CONTRACTIONS = {"n't": " not", "'d": " would", "'re": " are", "t's": "t is", "e's": "e is"}
_CONTRACTED = re.compile("|".join(_CONTRACTIONS) + r"|(?<=\bdo)nt\b", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"\b(?:i|me|my)\b", re.IGNORECASE)
_FRAME = re.compile(r'^.{1,80}? asked: "')
_IMPERATIVE = re.compile(r"(?:(?:always|never|ever|again|do|not),? )*(\w*)")
_IMPORTANCE = 0.8


def _cue(name: str) -> re.Pattern[str]:
    return regex("standing", table("standing")[name])


def _spelled_out(said: str) -> str:
    plain = said.replace("\u2019", "'")
    return _CONTRACTED.sub(lambda match: _CONTRACTIONS.get(match[0].lower(), " not"), plain)


def presents(said: str) -> bool:
    """Whether a sentence introduces someone else's text, whose orders are not the speaker's."""
    return bool(_cue("presenting").search(said)) and not _cue("announcing").search(said)


def may_change_a_rule(said: str) -> bool:
    """Whether the rules in force are needed to read a sentence."""
    if not _cue("cue").search(said):
        return False
    plain = _spelled_out(said)
    return bool(_request(plain) or _cue("instead").search(plain) or any(_liftings(plain)))


def standing(said: str, turn: Turn, rules: Rules) -> list[Candidate]:
    """The constraint that a sentence sets, or the endings of those that it lifts."""
    plain = _spelled_out(said)
    if not _cue("cue").search(said) or _cue("once").search(plain):
        return []
    if lifted := _lifted(plain, rules):
        return [_ending(link, rules[link], turn) for link in lifted]
    body = _request(plain)
    if not body and (swap := _cue("instead").search(plain)):
        changed = _setting(swap["body"]).get("predicate")
        body = swap["body"] if changed and changed in {r.predicate for r in rules.values()} else ""
    if not body:
        return []
    setting = _setting(body) if not _cue("conditional").search(plain) else {}
    return [_constraint(said, body, turn).model_copy(update=setting or _replacing(plain, rules))]


def forgetting(said: str, turn: Turn) -> Candidate | None:
    """As in "Forget what I said about my sister"."""
    match = _cue("forgetting").search(_spelled_out(said))
    if not match or _cue("once").search(said):
        return None
    asked = f"{spoken(turn.speaker)} asked to forget: {match['topic']}"
    return Candidate(text=sentence(asked), kind="note", action="forget", topic=match["topic"])


def _request(plain: str) -> str:
    """What a sentence asks for from now on, if anything."""
    for pattern in table("standing")["lasting"]:
        if match := regex("standing", pattern).search(plain):
            opening = _IMPERATIVE.match(match["body"].lower())
            forms = verb(opening[1])[1] if opening else frozenset()
            if (not forms or "base" in forms) and not _cue("unclear").search(match["body"]):
                return match["body"]
    return ""


def _constraint(said: str, body: str, turn: Turn) -> Candidate:
    """In the speaker's own words. A rule for the work, and not for the assistant, is the team's."""
    tokens, personal = tokenise(said.rstrip(".! ")), bool(_FIRST_PERSON.search(said))
    ends = (t.text for t in tokens if t.word == TIME and t.text.lower().startswith("until"))
    cut = first(tokens, "reason")
    why = "" if cut is None else span(said, tokens[cut + starts(tokens, cut, "reason") :])
    for_assistant = personal or regex("standing", r"\b(?:{verb}|{doing})").search(body)
    asked = sentence(f"{spoken(turn.speaker)} asked").removesuffix(".")
    return Candidate(
        text=f'{asked}: "{said}"' if personal else sentence(said),
        kind="constraint",
        subject=turn.speaker if for_assistant else TEAM,
        until=next(ends, None),
        rationale=None if personal else why.removeprefix("of ") or None,
        confidence=CONFIDENCE,
        importance=_IMPORTANCE,
    )


def _ending(link: str, rule: Candidate | KnownFact, turn: Turn) -> Candidate:
    return Candidate(
        text=sentence(f"{spoken(turn.speaker)} lifted a rule: {_words(rule)}"),
        kind="constraint",
        action="end",
        updates=link,
        confidence=CONFIDENCE,
    )


def _setting(body: str) -> dict[str, object]:
    """The triple of a rule on a matter where only one can hold."""
    for predicate, pattern in table("standing")["settings"].items():
        match = regex("standing", pattern).search(body)
        if match and not _forbids(body):
            value = next(filter(None, match.groups())).strip("\"'\u201c\u201d.")
            return {"predicate": predicate, "value": value, "many": False}
    return {}


def _replacing(plain: str, rules: Rules) -> dict[str, object]:
    """A link to the rule that follows "instead of", or that says the opposite."""
    if old := _cue("replacing").search(plain):
        found = _about(old["old"], rules, forbidding=False)
    else:
        opposed = _about(plain, rules, forbidding=not _forbids(plain))
        found = [link for link in opposed if _topic(plain) == _topic(_words(rules[link]))]
    return {"updates": found[-1]} if found else {}


def _liftings(plain: str) -> Iterator[tuple[str, bool | None]]:
    """The words that name a rule to lift, and whether that rule must be one that forbids."""
    for row in table("standing")["lifting"]:
        if match := regex("standing", row["pattern"]).search(plain):
            named = next(filter(None, match.groups()))
            yield named, row["of"] == "forbidden" if "of" in row else None


def _lifted(plain: str, rules: Rules) -> list[str]:
    for named, forbidding in _liftings(plain):
        if forbidding is None and not _topic(named):  # "Forget that rule" means the last one.
            return list(rules) if re.search(r"s\W*$", named) else list(rules)[-1:]
        if found := _about(named, rules, forbidding):
            return found
    return []


def _about(named: str, rules: Rules, forbidding: bool | None) -> list[str]:
    """The rules that share most words with `named`: over half of its own, or of theirs."""
    wanted, shared = _topic(named), {}
    for link, rule in rules.items():
        topic = _topic(_words(rule))
        count = len(wanted & topic)
        if 2 * count > min(len(wanted), len(topic)) and forbidding in (
            None,
            _forbids(_words(rule)),
        ):
            shared[link] = count
    return [link for link, count in shared.items() if count == max(shared.values())]


def _words(rule: Candidate | KnownFact) -> str:
    """A rule without the "The user asked:" around it."""
    inner, framed = _FRAME.subn("", rule.text)
    return inner.removesuffix('"') if framed else inner


def _forbids(text: str) -> bool:
    main = _cue("replacing").sub("", _spelled_out(text))
    return bool(_cue("forbidding").search(main))


def _topic(text: str) -> set[str]:
    return set(terms(text)) - set(terms(table("standing")["filler"]))
