"""Continuity checks: whether a question's context says what it must, judged with no model."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import TYPE_CHECKING

from graphmem.language.sentences import sentences
from graphmem.model import Ablation, Check, CheckResult, Context, Fact, Hit
from graphmem.query import lookup, shared
from graphmem.query.scope import Scope
from graphmem.query.status import present_settled
from graphmem.search.passages import MARKS, RESUMED
from graphmem.search.render import inert, items
from graphmem.store.reading import Reading, SettledFact

if TYPE_CHECKING:
    from graphmem.search.searcher import Searcher

_LETTER = "[0-9a-z\u00df-\u052f]"
"""Of the scripts that put spaces between words."""
_MARKED = re.compile(
    rf"(?:{'|'.join(map(re.escape, MARKS.values()))}).*?(?:{re.escape(RESUMED)}|\Z)", re.DOTALL
)
_REJECTED = "(?:rejected|replaced|superseded|ruled out)"
_REJECTED_BEFORE = re.compile(rf"(?<!not )(?<!never )(?<!n't )\b{_REJECTED}:? (?:the )?$")
_REJECTED_AFTER = re.compile(
    rf"[\w.+#-]*(?: [\d.]+)? (?:\(rejected|(?:was|were|is|are|has been) {_REJECTED}\b|rejected:)"
)


def check(searcher: "Searcher", scope: Scope, budget: int) -> list[CheckResult]:
    """Run the checks of the facts in force. A fact's checks retire when it does."""
    context = cache(lambda question: searcher.context(scope, question, budget=budget))
    return [judge(fact.id, each, context(each.question)) for fact, each in _checks(scope)]


def ablate(searcher: "Searcher", scope: Scope, fact_id: str, budget: int) -> Ablation:
    """Ask each check's question, and the fact's own text, with the fact and without it."""
    home, settled = shared.first_found(scope, lambda one: (one, one.reading().fact(fact_id)))
    gone = _with_consequences(home.reading(), settled)
    over = all(edge.valid_to <= scope.valid_at for edge in settled.lasting)

    @cache
    def context(question: str, absent: bool) -> Context:
        # The wording of a fact must not decide whether the past is shown.
        history = over if question == fact.text else None
        without = gone if absent else ()
        return searcher.context(scope, question, budget=budget, history=history, without=without)

    fact, checks = present_settled(settled, scope.valid_at), _checks(scope)
    broken = []
    for owner, each in checks:
        if judge(owner.id, each, context(each.question, False)).passed:
            result = judge(owner.id, each, context(each.question, True))
            broken += [] if result.passed else [result]
    lost: dict[str, None] = {}
    for question in [fact.text, *(each.question for _, each in checks)]:
        lost |= dict.fromkeys(_lost(context(question, False), context(question, True), gone))
    return Ablation(fact=fact, broken=broken, lost=list(lost))


def judge(fact_id: str, check: Check, context: Context) -> CheckResult:
    """A required phrase may begin a longer word. One to avoid counts only as whole words."""
    shown = list(items(context))
    text = "\n".join(_folded(line) for line, _ in shown)
    missing = [p for p in check.must_include if not _pattern(p, whole=False).search(text)]
    stale = [p for p in check.must_avoid if _is_current(_pattern(p, whole=True), shown)]
    passed = not missing and not stale
    return CheckResult(fact_id=fact_id, check=check, passed=passed, missing=missing, stale=stale)


def _checks(scope: Scope) -> list[tuple[Fact, Check]]:
    facts: list[Fact] = []
    for one in scope.each():
        rows = one.store.read("read/checked", space=one.space)
        ids = [row["id"] for row in sorted(rows, key=lambda row: row["revision"])]
        facts += lookup.by_id(one, ids).values()
    return [(fact, each) for fact in facts if fact.status == "current" for each in fact.checks]


def _with_consequences(reading: Reading, settled: SettledFact) -> set[str]:
    """A fact, its restatements and rewordings, and whatever is derived from any of them."""
    gone: set[str] = set()
    found = [settled]
    while found:
        edges = [edge for item in found for edge in item.lasting]
        ids = {item.record.id for item in found} | {edge.fact_id for edge in edges}
        ids |= {fact.id for facts in reading.support(edges).values() for fact in facts}
        gone |= ids
        derived = {row["id"] for row in reading.run("read/derived", ids=list(ids))}
        found = list(reading.facts(derived - gone).values())
    return gone


def _lost(before: Context, after: Context, gone: Collection[str]) -> Iterator[str]:
    """The absent facts' lines and their passages. Other lines move only for lack of room."""
    kept = {line for line, _ in items(after)}
    sessions = {hit.session_id for hit in before.hits if hit.fact and hit.fact.id in gone}
    for line, hit in items(before):
        theirs = hit and (hit.fact.id in gone if hit.fact else hit.session_id in sessions)
        if theirs and line not in kept:
            yield line


def _is_current(phrase: re.Pattern[str], shown: list[tuple[str, Hit | None]]) -> bool:
    """Whether the phrase stands anywhere with no label that it is past, ahead or rejected."""
    rejecting = [hit for _, hit in shown if hit and hit.fact and _rejects(hit.fact, phrase)]
    sources = [hit.source for hit in rejecting if hit.source]
    for line, hit in shown:
        # A passage stands for its fact where the fact would add nothing.
        if hit and (fact := hit.fact) and hit.text == fact.text:
            if fact.status != "current" or hit in rejecting:
                continue
            parts = [part for part in (fact.text, fact.value, fact.rationale) if part]
        elif hit and hit.text in sources:
            continue
        else:
            parts = [_MARKED.sub("", sentence) for sentence in sentences(line)]
        if phrase.search(_folded(line)) and any(_is_bare(phrase, _folded(p)) for p in parts):
            return True
    return False


def _rejects(fact: Fact, phrase: re.Pattern[str]) -> bool:
    return any(phrase.search(_folded(other.option)) for other in fact.alternatives)


def _is_bare(phrase: re.Pattern[str], text: str) -> bool:
    """Whether the phrase occurs other than as "rejected X" or "X was replaced"."""
    return any(
        not _REJECTED_BEFORE.search(text, 0, found.start())
        and not _REJECTED_AFTER.match(text, found.end())
        for found in phrase.finditer(text)
    )


def _pattern(phrase: str, *, whole: bool) -> re.Pattern[str]:
    phrase = _folded(phrase)
    start = f"(?<!{_LETTER})" if re.match(_LETTER, phrase) else ""
    closed = phrase[-1:].isdigit() or (whole and re.match(_LETTER, phrase[-1:]))
    return re.compile(start + re.escape(phrase) + (f"(?!{_LETTER})" if closed else ""))


def _folded(text: str) -> str:
    return inert(text).casefold().replace("\u2019", "'")
