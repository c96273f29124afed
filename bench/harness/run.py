"""The command line that the recall benchmarks share, and the loop over their haystacks."""

import argparse
import hashlib
import inspect
import itertools
import json
import pkgutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bench.harness import answers, report
from bench.harness.cache import Cache, CachedEmbedder, CachedReranker
from bench.harness.data import Haystack, Question, haystacks
from bench.harness.trial import Row, Trial, variants
from graphmem import ConfigError, Embedder, Extractor, Memory
from graphmem.engine import load_embedder
from graphmem.settings import Settings

_PLUG_IN = "py:"
_SETTINGS = ("reranker", "reader", "judge", "budgets", "ablate", "sweep", "no_baselines")


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def command_line(name: str, summary: str, budgets: list[int]) -> argparse.ArgumentParser:
    """The options of `score`, to which a benchmark adds its own."""
    parser = argparse.ArgumentParser(f"python -m bench {name}", description=summary)
    add, plug_in = parser.add_argument, f"or {_PLUG_IN}MODULE:NAME for your own"
    add("--out", type=Path, default=Path("runs", name), help="default: %(default)s")
    add("--limit", type=positive, help="stop after this many questions")
    add("--types", nargs="+", metavar="TYPE", help="only these question types")
    add("--budgets", nargs="+", type=positive, default=budgets, metavar="TOKENS")
    add("--store", default=":memory:", help="a folder or a Neo4j address; later runs reuse it")
    add("--extractor", help=f"a model's name, {plug_in}; default: offline")
    add("--embedder", help=f"an embedder's name, none, {plug_in}")
    add("--reranker", default=Settings().reranker, help="a cross-encoder's name")
    add("--reader", help="a model that answers each question from the context of the last budget")
    add("--judge", help="a model that marks the answers")
    add("--prompts", type=Path, metavar="FOLDER", help="write prompts there: see bench qa --help")
    add("--no-baselines", action="store_true", help="score graphmem alone")
    add("--ablate", action="store_true", help="also score with each signal turned off")
    add("--sweep", action="store_true", help="also score with each weight lowered and raised")
    add(
        "--cache",
        type=Path,
        default=Settings().cache_home / "bench",
        help="an empty one makes a cold run",
    )
    parser.set_defaults(benchmark=name, usage_error=parser.error)
    return parser


def _plug_in(name: str | None, protocol: type) -> Any:
    """The object that `py:MODULE:NAME` names or makes. Any other name stays as it is."""
    if not name or not name.startswith(_PLUG_IN):
        return name
    try:
        found = pkgutil.resolve_name(name.removeprefix(_PLUG_IN))
    except (ImportError, AttributeError, ValueError) as error:
        raise ConfigError(f"cannot load {name}: {error}") from error
    made = found() if inspect.isclass(found) or inspect.isfunction(found) else found
    if not isinstance(made, protocol):
        raise ConfigError(f"{name} is not a graphmem.{protocol.__name__}")
    return made


def _code_digest(plug_ins: Iterable[str | None]) -> str:
    """Results are resumed only while the code that gave them is unchanged."""
    own = [name.split(":")[1] for name in plug_ins if name and name.startswith(_PLUG_IN)]
    digest = hashlib.sha256()
    for module in ["graphmem", "graphmem.cypher", "graphmem.extract", "bench", *own]:
        spec = find_spec(module)
        assert spec is not None and spec.origin is not None
        origin = Path(spec.origin)
        for path in sorted(origin.parent.rglob("*") if origin.stem == "__init__" else [origin]):
            if path.suffix in (".py", ".cypher", ".toml", ".md"):
                digest.update(path.read_bytes())
    return digest.hexdigest()


def _chosen(everything: Iterable[Haystack], options: argparse.Namespace) -> Iterator[Haystack]:
    """Questions that have no answer are of use only to a reader."""
    left = options.limit or sys.maxsize
    for haystack in everything:
        questions = [
            question
            for question in haystack.questions
            if (question.answerable or options.reader or options.prompts)
            and (not options.types or question.type in options.types)
        ][:left]
        if questions:
            yield replace(haystack, questions=questions)
        if not (left := left - len(questions)):
            return


def _trial(options: argparse.Namespace, cache: Cache, opened: ExitStack) -> Trial:
    extractor = _plug_in(options.extractor, Extractor)
    chosen = load_embedder(_plug_in(options.embedder, Embedder))
    if chosen:
        chosen.embed(["?"])  # The engine would go on by words alone, and the figures mislead.
    embedder = CachedEmbedder(chosen, cache) if chosen else None
    memory = Memory(
        options.store,
        space="bench",
        llm=extractor or False,
        embedder=embedder or False,
    )
    opened.enter_context(memory)
    if options.reranker:
        memory._engine.searcher._reranker = CachedReranker(options.reranker, cache)
    reader, judge = (
        opened.enter_context(closing(answers.Model(model, cache, role))) if model else None
        for role, model in (("READER", options.reader), ("JUDGE", options.judge))
    )
    setup = json.dumps([options.extractor, embedder and embedder.name])
    weights = variants(options.ablate, options.sweep)
    return Trial(
        memory, embedder, setup, options.budgets, weights, reader, judge, not options.no_baselines
    )


def _key(haystack: Haystack) -> str:
    gold = [{rule: sorted(labels) for rule, labels in q.gold.items()} for q in haystack.questions]
    questions = [replace(q, gold={}) for q in haystack.questions]
    return repr((haystack.sessions, haystack.facts, questions, gold))


def main(
    argv: list[str],
    name: str,
    summary: str,
    file_help: str,
    locate: Callable[[str], Path],
    parse: Callable[[dict[str, Any]], Haystack],
) -> int:
    """A benchmark whose file is an array of haystacks, and which has no options of its own."""
    parser = command_line(name, summary, [2000, 4000])
    parser.add_argument("file", help=file_help)
    options = parser.parse_args(argv)
    path = locate(options.file)
    return score(options, path.name, haystacks(path, parse))


def score(
    options: argparse.Namespace,
    source: str,
    everything: Iterable[Haystack],
    *,
    across_types: bool = False,
) -> int:
    """Ask the questions and write the report. `across_types` adds the mean of the types' means."""
    if options.judge and not options.reader:
        options.usage_error("--judge needs --reader")
    started = time.monotonic()
    chosen = _chosen(everything, options)
    if (first := next(chosen, None)) is None:
        raise ConfigError(f"{source} has no question to score with these options")
    options.out.mkdir(parents=True, exist_ok=True)
    done: list[Row] = []
    questions: list[Question] = []
    resumed = 0
    with ExitStack() as opened:
        cache = opened.enter_context(closing(Cache(options.cache)))
        trial = _trial(options, cache, opened)
        settings = {
            "store": "neo4j" if "://" in options.store else "embedded",
            "extractor": options.extractor or "offline",
            "embedder": trial.embedder and trial.embedder.name,
        } | {name: vars(options)[name] for name in _SETTINGS}
        kind = json.dumps([settings, _code_digest([options.extractor, options.embedder])])
        for haystack in itertools.chain([first], chosen):
            key = _key(haystack)
            if kept := cache.get(kind, key):
                resumed += len(haystack.questions)
            else:
                kept = json.dumps(trial.run(haystack)).encode()
                cache.put(kind, [(key, kept)])
            done.append(json.loads(kept))
            questions += haystack.questions
            asked, seconds = len(questions), time.monotonic() - started
            print(f"{asked} questions in {seconds:.0f} s", end="\r", file=sys.stderr, flush=True)
    print(file=sys.stderr)
    if options.prompts:
        contexts = (row["context"] for part in done for row in part["rows"])
        answers.write_prompts(options.prompts, zip(questions, contexts, strict=True))
    heading = {"benchmark": options.benchmark, "file": source, "settings": settings}
    heading |= {"resumed": resumed, "seconds": round(time.monotonic() - started, 1)}
    report.write(heading, done, options.out, across_types)
    return 0
