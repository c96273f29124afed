"""Score the offline extractor on everyday wording, or draw a sample of its facts to read."""

import argparse
import random
import uuid
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bench.harness.data import haystacks
from bench.longmemeval import locate, parse
from graphmem import Memory
from graphmem.ingest.offline import OfflineExtractor
from graphmem.ingest.validate import validate
from graphmem.ingest.vocabulary import builtin
from graphmem.protocols import ExtractionRequest, Turn

WORDING = Path(__file__).with_name("offline_wording.txt")
EARLIER, SAID = "2023-01-10", "2024-06-12"


def _cases(path: Path) -> Iterator[tuple[str, str, list[str]]]:
    """Each line's section, its words and its expectations."""
    section = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif line and not line.startswith("#"):
            said, _, expected = line.partition(" -> ")
            yield section, said, expected.split("; ") if expected else []


def _held(memory: Memory) -> set[str]:
    return {
        f"{fact.subject}.{fact.predicate}={fact.value}".casefold()
        if fact.predicate and fact.kind != "constraint"
        else f"{fact.subject}.{fact.kind}={fact.text}".casefold()
        for fact in memory.as_of(SAID).facts()
    }


def _meets(expectation: str, fact: str) -> bool:
    slot, _, value = expectation[1:].casefold().partition("=")
    return slot in fact.partition("=")[0] and value in fact.partition("=")[2]


def _try(memory: Memory, life: str, said: str, expected: list[str]) -> tuple[bool, bool, list[str]]:
    """Whether all that is expected happens, whether a true fact is retired, and what changes."""
    memory.add(life, at=EARLIER)
    before = _held(memory)
    for turn in said.split(" // "):
        memory.add(turn, at=SAID, session_id="chat")
    after = _held(memory)
    changes = {"+": after - before, "-": before - after}
    met = all(
        any(_meets(one, fact) for fact in changes[one[0].replace("!", "+")]) != (one[0] == "!")
        for one in expected
    )
    allowed = [one for one in expected if one[0] == "-"]
    harmed = any(not any(_meets(one, fact) for one in allowed) for fact in changes["-"])
    return met, harmed, [sign + fact for sign, facts in changes.items() for fact in sorted(facts)]


def wording(path: Path, misses: bool) -> None:
    (_, life, _), *cases = _cases(path)
    counts: Counter[tuple[str, str]] = Counter()
    with Memory(":memory:", llm=False, embedder=False) as memory:
        for section, said, expected in cases:
            met, harmed, changes = _try(memory.in_space(uuid.uuid4().hex), life, said, expected)
            counts[section, "all"] += 1
            counts[section, "right"] += met and not harmed
            counts[section, "harmed"] += harmed
            if misses and (harmed or not met):
                print(f"{'harmed' if harmed else 'missed'}: {said} -> {'; '.join(changes)}")
    print(f"{'':16}{'cases':>8}{'right':>8}{'retired a true fact':>22}")
    for section in dict.fromkeys(section for section, _ in counts):
        total, right, harmful = (counts[section, key] for key in ("all", "right", "harmed"))
        print(f"{section:16}{total:8}{right:8}{harmful:22}")


def sample(path: Path, seed: int, size: int) -> None:
    """Print facts beside their sentences, drawn from those of the file's user turns."""
    sessions = {s.label: s for haystack in haystacks(path, parse) for s in haystack.sessions}
    found, heard = [], 0
    for session in sessions.values():
        turns = [
            Turn(index=index, role=turn.role, speaker=turn.role, text=turn.content, at=session.at)
            for index, turn in enumerate(session.turns)
        ]
        request = ExtractionRequest(turns=turns)
        facts = validate(OfflineExtractor().extract(request), request, builtin())[0].facts
        found += [fact for fact in facts if turns[fact.turn or 0].role == "user"]
        heard += sum(turn.role == "user" for turn in turns)
    print(f"{len(found)} facts from {heard} user turns of {len(sessions)} sessions")
    for number, fact in enumerate(random.Random(seed).sample(found, min(size, len(found))), 1):
        triple = f"{fact.action} {fact.subject}.{fact.predicate}={fact.value}"
        times = ", ".join(filter(None, [*fact.when, fact.since, fact.until]))
        print(f"{number}. {fact.text} [{triple if fact.predicate else fact.kind}] {times}")
        print(f"   {fact.quote}")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench offline", description=__doc__)
    parser.add_argument("--wording", type=Path, default=WORDING, help="a file of cases")
    parser.add_argument("--misses", action="store_true", help="show the cases that fail")
    parser.add_argument("--sample", metavar="FILE", help="sample a LongMemEval file instead")
    parser.add_argument("--size", type=int, default=100, help="how many facts to draw")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(argv)
    if args.sample:
        sample(locate(args.sample), args.seed, max(0, args.size))
    else:
        wording(args.wording, args.misses)
    return 0
