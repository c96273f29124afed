"""An agent is killed mid-task, and its replacement resumes from the briefing.

    python examples/resume_after_crash.py [--store neo4j://localhost:7687]

The task is to convert five CSV files to JSON. Each agent is a process of its own, told only its
name and where the memory is. These agents are plain code and read the briefing's `hits`; one
driven by a model would be given `str(briefing)`.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from graphmem import Memory


def work(memory: Memory) -> None:
    briefing = memory.briefing()
    print(briefing)
    known = {hit.fact.kind: hit.fact for hit in briefing.hits if hit.fact}
    # The supervisor starts an agent only when the last is dead, so taking by force is safe.
    handoff = memory.take(known["handoff"].id, force=True)
    folder = Path(str(handoff.metadata["folder"]))

    if hazard := known.get("hazard"):
        (folder / str(hazard.metadata["file"])).unlink(missing_ok=True)
        memory.end(hazard.id, outcome="Deleted the partial file")
        print(f"{memory.actor}: deleted the partial {hazard.metadata['file']}")

    progress = known.get("observation")
    last = str(progress.metadata["last"]) if progress else ""
    for source in sorted(path for path in folder.glob("*.csv") if path.name > last):
        target = source.with_suffix(".json")
        hazard = memory.remember(
            f"{target.name} may be half written.", kind="hazard", metadata={"file": target.name}
        )
        convert(source, target)
        progress = memory.remember(
            f"The files up to {source.name} are converted.",
            kind="observation",
            supersedes=progress.id if progress else None,
            metadata={"last": source.name},
        )
        memory.end(hazard.id, outcome="Written in full")
        print(f"{memory.actor}: converted {source.name}")
    memory.end(handoff.id, outcome="Every file is converted")


def convert(source: Path, target: Path) -> None:
    text = json.dumps(list(csv.DictReader(source.read_text().splitlines())))
    with target.open("w") as output:
        output.write(text[:10])
        output.flush()
        input(f"writing {target.name}\n")  # Waits for the supervisor, which may kill it here.
        output.write(text[10:])


def run_agent(name: str, store: str, space: str, kill_at: str | None = None) -> None:
    command = [sys.executable, "-u", __file__, "--agent", name, "--store", store, "--space", space]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1) as agent:
        assert agent.stdin and agent.stdout
        for line in agent.stdout:
            if line.strip() == f"writing {kill_at}":
                agent.kill()
                print(f"\n--- {name} was killed while writing {kill_at} ---\n")
                return
            if line.startswith("writing"):
                agent.stdin.write("\n")
            else:
                print(line, end="")
    if agent.returncode:
        sys.exit(f"{name} failed")


def supervise(folder: Path, store: str, space: str) -> None:
    for name in "abcde":
        (folder / f"{name}.csv").write_text(f"file,amount\n{name},10\n")
    with Memory(store, space=space, actor="supervisor", embedder=False) as memory:
        memory.remember(
            "Convert the CSV files to JSON, in order of name.",
            kind="handoff",
            metadata={"folder": str(folder)},
        )
        memory.remember("Never change the CSV files.", kind="constraint")
        memory.remember(
            "Amounts stay strings.", kind="decision", alternatives={"floats": "they lose cents"}
        )
    run_agent("first", store, space, kill_at="c.json")
    run_agent("second", store, space)
    results = [json.loads(path.read_text()) for path in folder.glob("*.json")]
    print(f"All {len(results)} files were converted, and each is valid JSON.")


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").partition("\n")[0])
    parser.add_argument("--store", help="a folder or a Neo4j address (default: a temporary folder)")
    parser.add_argument("--space", default=f"crash-{uuid.uuid4().hex[:8]}")
    parser.add_argument("--agent", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.agent:
        with Memory(args.store, space=args.space, actor=args.agent, embedder=False) as memory:
            work(memory)
    else:
        with tempfile.TemporaryDirectory() as folder:
            supervise(Path(folder), args.store or f"{folder}/memory", args.space)


if __name__ == "__main__":
    main()
