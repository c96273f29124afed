"""Score the model path on LongMemEval's knowledge updates, from a model's recorded replies.

Each question is run twice: with the replies, and with the offline extractor alone. Only the
sessions that hold evidence have replies, so the others are extracted offline in both runs.

To record your own model, give --collect, a new --replies file and the oracle file. Put the model's
answer to FOLDER/system.txt and FOLDER/prompts/NAME.txt in FOLDER/replies/NAME.json, and run it
again until no prompt waits. A later session's prompt depends on the replies to the earlier ones.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from bench.extraction import replies
from bench.extraction.values import Labels, outcomes
from bench.harness import metrics
from bench.harness.cache import Cache, CachedEmbedder
from bench.harness.data import Haystack, haystacks
from bench.longmemeval import locate, parse
from graphmem import InputError, Memory, Receipt
from graphmem.engine import load_embedder
from graphmem.settings import Settings

_HERE = Path(__file__).parent
_BUDGETS = 1000, 2000


def _added(memory: Memory, haystack: Haystack) -> Iterator[tuple[str, Receipt]]:
    """One session after another, so that each is shown the facts of those before it."""
    for number, session in enumerate(sorted(haystack.sessions, key=lambda session: session.at)):
        if session.turns:
            receipt = memory.add(session.turns, at=session.at, session_id=f"s{number}")
            yield replies.session_key(turn.content for turn in session.turns), receipt


def _scores(memory: Memory, haystack: Haystack, labels: Labels) -> Counter[str]:
    (question,) = haystack.questions
    receipts = dict(_added(memory, haystack))
    view = memory.as_of(question.asked_at)
    scores = Counter({"questions": 1})
    if question.id in labels:
        scores.update(outcomes(view, receipts, labels[question.id]))
    said = {turn.content: session.at for session in haystack.sessions for turn in session.turns}
    latest = sorted(question.evidence, key=lambda turn: said[turn.text])[-1:]
    for budget in _BUDGETS:
        context = view.context(question.text, budget=budget)
        for name, evidence in ("all", question.evidence), ("the latest", latest):
            scores[f"{name} evidence in {budget:,} tokens"] = not metrics.missing(evidence, context)
    return scores


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser("python -m bench extraction", description=__doc__)
    add = parser.add_argument
    add("file", help="a LongMemEval file, or s or oracle to fetch it")
    add("--replies", type=Path, default=_HERE / "replies.jsonl", help="default: those published")
    add("--labels", type=Path, default=_HERE / "values.json", help="where the values are said")
    add("--collect", type=Path, metavar="FOLDER", help="record the replies that are missing")
    add("--embedder", help="an embedder's name, or none")
    add("--verbose", action="store_true", help="show each question's result")
    options = parser.parse_args(argv)
    new = options.collect and not options.replies.exists()
    recordings = {} if new else replies.load(options.replies)
    updates = (
        haystack
        for haystack in haystacks(locate(options.file), parse)
        if haystack.questions[0].judging == "update"
    )
    with closing(Cache(Settings().cache_home / "bench")) as cache:
        chosen = load_embedder(options.embedder)
        embedder = CachedEmbedder(chosen, cache) if chosen else None
        if options.collect:
            _collect(updates, replies.Collector(recordings, options.collect), embedder)
            replies.save(options.replies, recordings.values())
        else:
            labels = json.loads(options.labels.read_text(encoding="utf-8"))
            _score(updates, replies.Playback(recordings), embedder, labels, options.verbose)
    return 0


def _collect(
    updates: Iterator[Haystack], model: replies.Collector, embedder: CachedEmbedder | None
) -> None:
    with Memory(":memory:", llm=model, embedder=embedder or False) as memory:
        for haystack in updates:
            waiting = model.waiting
            for _ in _added(memory.in_space(haystack.questions[0].id), haystack):
                if model.waiting > waiting:
                    break
    print(f"{len(model.recordings)} replies are recorded, and {model.waiting} prompts wait")


def _score(
    updates: Iterator[Haystack],
    model: replies.Playback,
    embedder: CachedEmbedder | None,
    labels: Labels,
    verbose: bool,
) -> None:
    totals: dict[str, Counter[str]] = {"model": Counter(), "offline": Counter()}
    with (
        Memory(":memory:", llm=model, embedder=embedder or False) as by_model,
        Memory(":memory:", llm=False, embedder=embedder or False) as offline,
    ):
        for haystack in updates:
            (question,) = haystack.questions
            evidence = [s for s in haystack.sessions if s.label in question.gold["sessions"]]
            keys = {replies.session_key(turn.content for turn in s.turns) for s in evidence}
            if not keys <= model.recordings.keys():
                continue
            for name, memory in ("model", by_model), ("offline", offline):
                scores = _scores(memory.in_space(question.id), haystack, labels)
                totals[name].update(scores)
                if verbose:
                    print(question.id, name, [row for row, met in scores.items() if not met])
    if not totals["model"]:
        raise InputError("no knowledge-update question in that file has recorded replies")
    print(f"{'':44}{'model':>8}{'offline':>8}")
    for row in totals["model"]:
        print(f"{row:44}{totals['model'][row]:8}{totals['offline'][row]:8}")
    print(f"Of the {model.links} known facts that replies link to, {model.links_shown} were shown.")
