"""A short story that stores every kind of node and relationship, and what readers get from it.

`python -m tests.support.full_story FOLDER` writes the fixtures of a new store format.
"""

import json
import sys
import tarfile
import tempfile
from datetime import timedelta
from pathlib import Path

from graphmem import Extraction, Memory
from tests.support.scripted_model import Proposer, claim
from tests.support.toy_models import ToyEmbedder

SPACE = "story"


def tell(memory, proposer):
    ann, bob = (memory.in_space(memory.space, actor=name) for name in ("ann", "bob"))
    said = iter(f"2024-{month:02}-15" for month in range(1, 13))

    def add(text, *facts, **options):
        at = next(said)
        return proposer.tell(ann, text, *facts, at=at, recorded_at=at, **options).added

    add("I live in Lyon.", claim("The user lives in Lyon.", "user|residence|Lyon"), session_id="a")
    add(
        "I moved to Ghent in January. My sister Mia likes Zürich.",
        claim("The user lives in Ghent.", "user|residence|Ghent", since="in January"),
        claim("Mia likes Zürich.", "Mia|likes|Zürich"),
        claim("The user owns a yacht.", "user|owns|yacht"),
        entities=[{"name": "Mia", "type": "person", "aliases": ["user's sister"]}],
        metadata={"channel": "web"},
    )
    (erased,) = add("I own a tuba.", claim("The user owns a tuba.", "user|owns|tuba"))
    job = {"subject": "user", "predicate": "employer"}
    acme = ann.remember("The user works at Acme.", **job, value="Acme", at="2024-04")
    birch = ann.remember("The user works at Birch.", value="Birch", corrects=acme.id)
    ann.remember("The user leads the shop at Birch.", extends=birch.id)
    ann.remember("The user has a Birch badge.", derives=birch.id)
    bob.remember("The user works at Cedar.", **job, value="Cedar", visibility="private")
    ann.retract(ann.remember("The user ran a race.", kind="event", event_date="2024-05").id)
    for day in range(1, 19):
        mood = {"subject": "Mia", "predicate": "mood", "value": f"mood {day}"}
        ann.remember(f"Mia is in mood {day}.", **mood, at=f"2024-06-{day:02}")
    check = {"question": "Which database do we use?", "must_include": ["Postgres"]}
    ann.remember("We use Postgres.", kind="decision", alternatives={"Mongo": "no"}, checks=[check])
    ann.promote(ann.remember("Test before a release.", kind="lesson").id)
    ann.snapshot("before")
    bob.end(bob.take(ann.remember("Ship it.", kind="handoff").id).id, outcome="Shipped.")
    ann.remember("Mimi plays chess.", subject="Mimi", predicate="plays", value="chess")
    ann.merge("Mimi", "Mia")
    proposer.answer = Extraction()
    for at, leave in ("2024-07", "ten"), ("2024-08", "twelve"):
        text = f"# Rules\n\nLunch is at noon.\n\nLeave is {leave} days."
        ann.add_document(text, id="rules", at=at, metadata={"tags": ["hr"]})
        ann.add_record({"name": "Mia", "leave": leave}, id="E-1", type="employee", at=at)
    ann.erase(fact_id=erased.id)
    ann.forget(timedelta(0), limit=2, dry_run=False)
    ann.add("Nothing is extracted from this yet.", session_id="pending", wait=False)


def answers(memory):
    """Every version that each reader knew at each revision."""
    fields = {"id", "text", "value", "status", "valid_from", "valid_to", "author", "metadata"}
    found = {}
    for reader in (memory.in_space(SPACE, actor=name) for name in ("ann", "bob")):
        before = []
        for revision in reversed(reader.log(limit=None)):
            known = reader.as_of(known_at=revision.recorded_at).history()
            versions = [fact.model_dump(mode="json", include=fields) for fact in known]
            found[f"{reader.actor} {revision.number}"] = {
                "gained": [version for version in versions if version not in before],
                "lost": [version["id"] for version in before if version not in versions],
            }
            before = versions
    return found


def write_fixtures(folder):
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as store:
        proposer = Proposer()
        with Memory(store, space=SPACE, llm=proposer, embedder=ToyEmbedder()) as memory:
            tell(memory, proposer)
            memory.export(folder / "export.jsonl", everything=True)
            lines = ",\n".join(json.dumps({k: v})[1:-1] for k, v in answers(memory).items())
            (folder / "answers.json").write_text(f"{{\n{lines}\n}}\n")
        with tarfile.open(folder / "store.tar.xz", "w:xz") as archive:
            archive.add(Path(store, "graph"), "graph", filter=_unowned)


def _unowned(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]))
