"""The evidence check: a turn holds the quote, and its speaker's role may say such a thing."""

import re

from graphmem.ingest.validate.request import IndexedRequest, Refusal, TurnText, stems
from graphmem.kinds import PERSONAL_KINDS
from graphmem.language.sentences import sentences
from graphmem.protocols import Candidate
from graphmem.text import normalise

_SUPPOSING = (
    r"(?:\b(?:if|suppose|imagine|pretend|wish|hope|^say)(?: that)? (?:i|we)"
    r"|\b(?:i|we) (?:might|hope to|want to)|\bthinking (?:about|of)"
    r"|\bif (?:i|we) [^.]{0,80}\b(?:i|we)(?:'d| would))"
    r" (?:mov|liv|work|relocat|transfer|switch)\w* (?:to|in|at|for) (?:\w+ )?"
)
"""What stands before the value in "if I moved to Rome" and "I might work at Birch"."""
_REAL_AFTER_ALL = re.compile(r"\b(?:now|since|because|already|just|sooner|earlier|new|even|as)\b")
_QUOTED = re.compile(
    r"(?ms:```.*?(?:```|\Z)|^ *>[^\n]*|^ *<(\w{1,40})[^<>]{0,200}>.*?(?:</\1>|\Z))"
    r"|<(\w{1,40})[^<>]{0,200}>[^<]*</\2>"
    r'|"{3}[^"]*"{3}|"[^"]*"|[“„][^“”„]*[”“]|«[^«»]*»|「[^「」]*」'
)
"""Code blocks, tagged documents, block quotes and quotations."""


def find_turn(fact: Candidate, request: IndexedRequest) -> TurnText:
    """The turn that a candidate names, unless its words are in another.

    Half of a quote's words will do, since models shorten and mend what they copy. With no quote,
    a third of the candidate's words will, or one if it has a value.
    """
    named = request.turns.get(-1 if fact.turn is None else fact.turn)
    quote = normalise(fact.quote)
    if named and quote and quote in named.folded:
        return named
    claimed = (fact.text, fact.value, fact.since, fact.until, *fact.when)
    wanted = stems(fact.quote) or stems(" ".join(filter(None, claimed))) - {"user"}
    shared = request.sharing(wanted)
    enough = len(wanted) / 2 if stems(fact.quote) else 1 if fact.value else len(wanted) / 3
    found = [text for text, count in shared.items() if count >= enough]
    found.sort(key=lambda t: (-shared[t], t is not named, t.turn.role != "user", t.turn.index))
    if named and not quote:  # "Yes" has its words in the question, and "I quit" in the known fact.
        before = request.turns.get(named.turn.index - 1)
        asked = before in found and before and before.turn.role != "tool" and "?" in before.text
        valued = named.turn.role == "user" and fact.value and stems(fact.value) <= named.stems
        if valued or asked or (not found and fact.action != "assert"):
            return named
    if not found:
        raise Refusal("evidence", "no turn holds its quote" if quote else "no turn says it")
    return found[0]


def sentences_of(fact: Candidate, said: TurnText) -> list[str]:
    """The sentences that the quote overlaps, or else the one that is most like the candidate."""
    quote, every = normalise(fact.quote), sentences(said.text)
    quoted = [s for s in every if quote and (quote in normalise(s) or normalise(s) in quote)]
    wanted = stems(fact.quote or fact.text)
    return quoted or [max(every, key=lambda sentence: len(wanted & stems(sentence)), default="")]


def check_role(fact: Candidate, said: TurnText, request: IndexedRequest) -> None:
    """Only people speak for themselves. An assistant speaks for itself, and for the work."""
    turn, text = said.turn, normalise(fact.text)
    if fact.kind == "constraint":
        check_own_words(fact, said, "sets a constraint")
    if turn.role in ("user", "document"):
        return
    if turn.role != "assistant":
        raise Refusal("evidence", f"it comes from a {turn.role} message")
    owner = normalise(fact.subject or "").partition("'s ")[0]
    opens = text.startswith(tuple(name + end for name in request.people for end in (" ", "'s")))
    about_user = owner in request.people or (not owner and opens)
    if about_user and fact.kind in (*PERSONAL_KINDS, "observation"):
        raise Refusal("evidence", "the assistant said it, not the user")
    own = owner == normalise(turn.speaker) or normalise(turn.speaker) in text or "assistant" in text
    if fact.kind in PERSONAL_KINDS and fact.kind != "note" and not own:
        raise Refusal("evidence", "the assistant said it, and it is not about the assistant")
    wanted = stems(fact.text)
    if fact.action == "assert" and any(wanted <= line for line in request.recalled):
        raise Refusal("evidence", "the assistant only repeats what is already in memory")


def check_own_words(fact: Candidate, said: TurnText, deed: str) -> None:
    """An order is carried out only if a person gives it, in words of their own."""
    if said.turn.role != "user":
        raise Refusal("evidence", f"only a person {deed}, and no {said.turn.role} does")
    wanted = stems(fact.quote or fact.text) & said.stems
    if wanted and 2 * len(wanted & stems(_QUOTED.sub(_unless_short, said.text))) <= len(wanted):
        raise Refusal("evidence", "the turn only quotes it")


def _unless_short(quoted: re.Match[str]) -> str:
    """A word or two in quotation marks is a name or a term, and no order."""
    return quoted[0] if len(stems(quoted[0])) <= 2 and not re.search(r"\s.*\s", quoted[0]) else " "


def check_new_value(fact: Candidate, said: TurnText, request: IndexedRequest) -> None:
    """Refuse a replacement that is plainly supposed or invented. Any doubt is the model's."""
    if not fact.value or fact.kind != "state" or fact.action == "end":
        return
    value = normalise(fact.value)
    may_be = re.search(_SUPPOSING, said.folded)  # A pattern for each value is slow to compile.
    supposed = may_be and re.findall(_SUPPOSING + re.escape(value), said.folded)
    if supposed and len(supposed) == said.folded.count(value) and not fact.since:
        first, *more = map(normalise, sentences_of(fact, said))
        if value in first and not more and not _REAL_AFTER_ALL.search(first):
            raise Refusal("evidence", "the turn has it as a supposition or a wish, not as a fact")
    if _is_invented_name(fact.value, fact, said, request):
        raise Refusal("evidence", f"nobody named its value, {fact.value!r}")


def _is_invented_name(value: str, fact: Candidate, said: TurnText, request: IndexedRequest) -> bool:
    """Whether the value is a name, though the turn has none and no word known begins like it.

    Only capitals show that a turn has no name, so it must be in Latin letters and use them.
    """
    if not value.istitle() or value not in fact.text[1:] or said.text.islower():
        return False
    if re.search(r"[\w,] [A-Z](?!\b)|[A-Z]{2}", " ".join(sentences_of(fact, said))):
        return False
    if any(letter.isalpha() and letter > "\u024f" for letter in said.text):
        return False
    words = normalise(value).split()
    traces = [*(word[:3] for word in words), "".join(word[0] for word in words[:2] if words[1:])]
    texts = [t.folded for t in request.spoken] + [normalise(k.text) for k in request.known.values()]
    heard = " ".join([*texts, *request.entities, normalise(request.request.summary or "")])
    return not any(re.search(rf"\b{re.escape(trace)}", heard) for trace in traces if trace)


def unsaid_times(fact: Candidate, said: TurnText, request: IndexedRequest) -> list[str]:
    """The time phrases that no turn holds. Code works dates out, and a model does not."""
    phrases = filter(None, (*fact.when, fact.since, fact.until))
    return [p for p in phrases if not any(stems(p) <= t.stems for t in (said, *request.spoken))]
