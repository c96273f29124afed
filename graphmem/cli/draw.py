"""How facts and the other results look in a terminal."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from rich.text import Text

from graphmem.cli.output import (
    Cell,
    console,
    count,
    fields,
    line,
    moment,
    note,
    say,
    table,
    verbatim,
)
from graphmem.model import (
    Ablation,
    CheckResult,
    Context,
    Diff,
    Entity,
    Erasure,
    Fact,
    Hit,
    Passage,
    Rejection,
    Revision,
    Session,
    Snapshot,
    Source,
    Why,
)

_COLOURS = {
    "current": "green",
    "upcoming": "cyan",
    "replaced": "yellow",
    "ended": "yellow",
    "retracted": "red",
}
_PASSAGE_CHARS = 240
_BAR_CELLS = 16


def day(when: datetime | None) -> str:
    return moment(when)[:10]


def described(fact: Fact) -> Text:
    """A fact's text, over a line with its standing, its triple and whatever else marks it."""
    triple = f"{fact.subject} {fact.predicate} = {fact.value}" if fact.value else None
    marks = [
        fact.kind if fact.kind != "state" else None,
        triple,
        ", ".join(map(str, fact.event_dates)) if fact.kind == "event" else None,
        "private" if fact.visibility == "private" else None,
        fact.recipient and f"for {fact.recipient}",
        fact.taken_by and f"taken by {fact.taken_by}",
        fact.promoted_by and f"promoted by {fact.promoted_by}",
    ]
    parts = [line(mark, "dim", 120) for mark in marks if mark]
    if fact.status != "current":
        parts.insert(0, Text(fact.status, _COLOURS[fact.status]))
    under = Text("; ", "dim").join(parts)
    return Text("\n").join([line(fact.text), under] if under else [line(fact.text)])


def facts(found: Sequence[Fact], nothing: str = "No facts.") -> None:
    rows = ((f.id, day(f.valid_from), day(f.valid_to), described(f)) for f in found)
    table(("ID", "FROM", "UNTIL", "FACT"), rows, nothing)


def fact(one: Fact) -> None:
    facts([one])


def timeline(versions: Sequence[Fact], today: datetime) -> None:
    """Each slot's versions as bars on one axis of valid time."""
    ends = [end for f in versions for end in (f.valid_from, f.valid_to) if end]
    first, last = min([*ends, today]), max([*ends, today])
    span = (last - first) or timedelta(days=1)

    def bar(version: Fact) -> Text:
        start, end = (
            round((when - first) / span * (_BAR_CELLS - 1))
            for when in (version.valid_from or first, version.valid_to or last)
        )
        stroke = ("━" if version.valid_from else "┄") * max(
            end - start, version.valid_to is not None
        )
        return Text(" " * start + stroke + "▶" * (not version.valid_to), _COLOURS[version.status])

    slots: dict[str, list[Fact]] = {}
    for version in versions:
        name = f"{version.subject} {version.predicate}" if version.predicate else "other facts"
        slots.setdefault(name, []).append(version)
    for number, (name, slot) in enumerate(slots.items()):
        say(Text("\n" * bool(number)) + line(name, "bold cyan"))
        rows = ((f.id, f.value or f.text, day(f.valid_from), day(f.valid_to), bar(f)) for f in slot)
        table(("ID", "VALUE", "FROM", "UNTIL", "TIMELINE"), rows)


def why(found: Why) -> None:
    from rich.tree import Tree

    f = found.fact
    rejected = (a.option + (f" ({a.reason})" if a.reason else "") for a in f.alternatives)
    details: dict[str, Cell] = {
        "Fact": described(f),
        "Id": f.id,
        "Holds from": moment(f.valid_from),
        "Until": moment(f.valid_to),
        "Happened": ", ".join(map(str, f.event_dates)),
        "Said": moment(f.document_date) + (f" by {f.speaker}" if f.speaker else ""),
        "Recorded": moment(f.recorded_at, exact=True) + (f" by {f.author}" if f.author else ""),
        "Rationale": f.rationale,
        "Rejected": "; ".join(rejected),
        "If forgotten": f.if_forgotten,
        "Outcome": f.outcome,
        "Retracted for": found.reason,
        "Forgotten": "yes" * found.forgotten,
        "Source": "erased" * found.source_erased,
        "Metadata": ", ".join(f"{key}={value}" for key, value in f.metadata.items()),
    }
    fields(details.items())
    branches = {
        "Sources": [_source(source) for source in found.sources],
        "Derived from": [_linked(other) for other in found.premises],
        "Extends": [_linked(other) for other in found.extends],
        "Replaced": [_linked(other) for other in found.replaced],
        "Replaced by": [_linked(other) for other in found.replaced_by],
        "Also stated as": [_linked(other) for other in found.restatements],
    }
    for heading, leaves in branches.items():
        if leaves:
            tree = Tree(Text(heading, "bold"), guide_style="dim")
            for leaf in leaves:
                tree.add(leaf)
            console().print("", tree)


def entities(found: Sequence[Entity]) -> None:
    rows = ((entity.name, entity.type, ", ".join(entity.aliases)) for entity in found)
    table(("NAME", "TYPE", "ALIASES"), rows, "No entities.")


def paths(found: Sequence[Sequence[Fact]]) -> None:
    rows = (
        (str(number), f.id, day(f.valid_from), day(f.valid_to), described(f))
        for number, path in enumerate(found, 1)
        for f in path
    )
    table(("PATH", "ID", "FROM", "UNTIL", "FACT"), rows, "No path joins them.")


def sessions(found: Sequence[Session]) -> None:
    rows = ((s.id, moment(s.document_date), str(s.turns), s.author, s.visibility) for s in found)
    table(("ID", "SAID", "TURNS", "AUTHOR", "VISIBILITY"), rows, "No sessions.")


def session(found: Session) -> None:
    sessions([found])
    for message in found.messages:
        say()
        say(line(f"{message.speaker or message.role}, {moment(message.at)}", "bold"))
        say(message.content)


def passages(found: Sequence[Passage]) -> None:
    for passage in found:
        say(line(f"{passage.speaker}, turn {passage.turn + 1}", "bold"))
        say(passage.text)
        for fact in passage.facts:
            say(line(f"+ {fact.id} {fact.text} ({fact.status})", "green"))
        for refused in passage.rejected:
            say(line(f"- {refused.text} ({refused.reason})", "yellow"))
        say()


def context(found: Context) -> None:
    verbatim(found.text)


def hits(found: Sequence[Hit]) -> None:
    table(("ID", "SAID", "MATCH"), map(hit_row, found), "Nothing was found.")


def hit_row(hit: Hit) -> tuple[Cell, ...]:
    """A fact over its source passage, or a bare passage."""
    if hit.fact is None:
        return None, day(hit.document_date), _quoted(hit.text)
    source = [_quoted(hit.source, "italic dim")] if hit.source else []
    path = [line(f"through: {fact.text}", "dim") for fact in hit.path]
    match = Text("\n").join([described(hit.fact), *source, *path])
    return hit.fact.id, day(hit.document_date), match


def changes(diff: Diff) -> None:
    rows = [_change("added", "green", added) for added in diff.added]
    for pair in diff.replaced:
        word = "corrected" if pair.old.status == "retracted" else "replaced"
        rows += [_change(word, "yellow", pair.old), _change("  by", "green", pair.new)]
    for pair in diff.reworded:
        rows += [_change("reworded", "yellow", pair.old), _change("  as", "green", pair.new)]
    rows += [
        _change(ended.status.replace("replaced", "ended"), "red", ended) for ended in diff.ended
    ]
    table(("CHANGE", "ID", "FACT"), rows, "Nothing changed.")


def rejections(found: Sequence[Rejection]) -> None:
    rows = (
        (r.session_id, r.check, Text("\n").join([line(r.text), line(r.reason, "dim")]))
        for r in found
    )
    table(("SESSION", "CHECK", "CANDIDATE"), rows, "Nothing was rejected.")


def snapshots(found: Sequence[Snapshot]) -> None:
    rows = (
        (s.name, str(s.revision), moment(s.recorded_at), s.author, _unfinished(s)) for s in found
    )
    table(("NAME", "REVISION", "RECORDED", "AUTHOR", "UNFINISHED"), rows, "No snapshots.")


def checks(results: Iterable[CheckResult]) -> None:
    def explained(result: CheckResult) -> Text:
        faults = [f"missing: {phrase}" for phrase in result.missing]
        faults += [f"shown as current: {phrase}" for phrase in result.stale]
        return Text("\n").join([line(result.check.question), *(line(f, "red") for f in faults)])

    rows = (
        (Text("pass", "green") if r.passed else Text("FAIL", "bold red"), r.fact_id, explained(r))
        for r in results
    )
    table(("RESULT", "ID", "QUESTION"), rows)


def revisions(found: list[Revision]) -> None:
    rows = (
        (str(r.number), moment(r.recorded_at, exact=True), r.operation, r.author) for r in found
    )
    table(
        ("REVISION", "RECORDED", "OPERATION", "AUTHOR"),
        rows,
        "Nothing has been written to this space.",
    )


def check_report(results: list[CheckResult]) -> None:
    if not results:
        return note("No fact in force has a check; `graphmem remember --check` adds one.")
    checks(results)
    passed = sum(result.passed for result in results)
    return say(f"{passed:,} of {count(len(results), 'check')} passed.")


def ablation(found: Ablation) -> None:
    fact(found.fact)
    say(f"\nWithout it, {count(len(found.broken), 'check')} would fail.", "bold")
    checks(found.broken)
    say(f"\n{count(len(found.lost), 'line')} of context would go.", "bold")
    for lost in found.lost:
        say(line(f"- {lost}"))


def erasure(report: Erasure) -> None:
    """List what an erasure takes."""
    facts(report.facts, nothing="")
    table(("SESSION", "PASSAGE"), ((p.session_id, _quoted(p.text)) for p in report.passages))
    fields([("Sessions", ", ".join(report.sessions)), ("Entities", ", ".join(report.entities))])
    if report.restated_by:
        say("These facts say the same, and stay:", "yellow")
        facts(report.restated_by)
    if report.spared:
        say(f"These are other names, and stay: {', '.join(report.spared)}", "yellow")


def erased_counts(report: Erasure) -> str:
    others = (
        (len(report.passages), "passage", None),
        (len(report.sessions), "session", None),
        (len(report.entities), "entity", "entities"),
        (len(report.summaries), "summary", "summaries"),
        (report.labels, "label", None),
    )
    return ", ".join([count(len(report.facts), "fact"), *(count(*o) for o in others if o[0])])


def _unfinished(snapshot: Snapshot) -> str:
    left = {"pending session": snapshot.pending_sessions, "open item": snapshot.open_items}
    return ", ".join(count(number, noun) for noun, number in left.items() if number) or "nothing"


def _change(word: str, colour: str, changed: Fact) -> tuple[Text, str, Text]:
    return Text(word, colour), changed.id, line(changed.text)


def _quoted(text: str, style: str = "italic") -> Text:
    return Text.assemble('"', line(text, most=_PASSAGE_CHARS), '"', style=style)


def _source(source: Source) -> Text:
    who = f"{source.speaker or source.role}, {moment(source.document_date)}"
    heading = line(f"{who}, session {source.session_id}", "dim")
    return Text("\n").join([heading, line(source.text, "italic")])


def _linked(other: Fact) -> Text:
    span = f"{day(other.valid_from) or '?'} to {day(other.valid_to) or 'now'}, " * (
        other.status != "retracted"
    )
    return Text("\n").join([line(f"{other.id} {span}{other.status}", "dim"), line(other.text)])
