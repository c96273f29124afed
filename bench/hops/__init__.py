"""Everyday questions of two to four hops over a generated graph, beside plain search.

A question scores when every link of every chain that answers it is in the context. The sentences
and the wordings are model-written. Never tune to those in held_out.toml.
"""

from bench.harness import run
from bench.harness.data import Haystack
from bench.hops import telling, world
from bench.hops.questions import departures, questions

_MODES = {"stated": telling.stated, "said": telling.said}
_FEWEST_PEOPLE, _MOST_PEOPLE = 20, 500


def main(argv: list[str]) -> int:
    parser = run.command_line("hops", __doc__, [600])
    add = parser.add_argument
    modes = "triples through remember (the default), or sentences through add"
    add("--mode", choices=_MODES, default="stated", help=modes)
    add("--held-out", action="store_true", help="ask in the wordings that are not for development")
    add("--departures", action="store_true", help="ask instead about values that were replaced")
    add("--seed", type=int, default=0, help="default: %(default)s")
    add("--people", type=int, default=245, help="default: %(default)s, for about 1,500 facts")
    options = parser.parse_args(argv)
    if not _FEWEST_PEOPLE <= options.people <= _MOST_PEOPLE:
        parser.error(f"--people must be from {_FEWEST_PEOPLE} to {_MOST_PEOPLE}")
    graph = world.generate(options.seed, options.people)
    told = _MODES[options.mode](graph, options.seed)
    asked = list(questions(graph, told.evidence, options.seed, options.held_out))
    half = "held-out" if options.held_out else "development"
    if options.departures:
        asked, half = list(departures(graph, told.evidence)), "departure"
    source = f"{len(told.evidence)} facts {options.mode}, seed {options.seed}, {half} wordings"
    return run.score(options, source, [Haystack(told.sessions, asked, told.facts)])
