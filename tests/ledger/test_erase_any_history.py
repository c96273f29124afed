"""After any history and any erasure, the erased words are in no read, export, summary or cache.

Each secret of a history is one word, which is told so that one erasure must take all of it.
`--hypothesis-profile=thorough` plays 50 histories in place of 2.
"""

import gc
import io
import random
import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, ModuleType

import numpy as np
import pytest
from hypothesis import settings

from graphmem import Extraction, GraphmemError, Mention
from graphmem.ingest.offline import OfflineExtractor
from graphmem.settings import Settings
from tests.support.histories import day
from tests.support.scripted_model import claim
from tests.support.toy_models import ToyEmbedder

ALPHABETS = ["bcdfgkmpqvwxz", "бвгджзклмнпрф", "βγδζθκλμξπφχψ", "कखगचजटडतपबमलव"]
KINDS = ["fact_id", "session_id", "entity"]
RELATIONS = {"session_id": "friend", "entity": "manager"}


class Gossip:
    """Finds the offline extractor's facts, and spreads the facts that it is shown, as models do."""

    def extract(self, request):
        found = OfflineExtractor().extract(request)
        facts, entities = list(found.facts), list(found.entities)
        for known in request.facts[:3]:
            facts.append(claim(f"Nobody said that {known.text}", quote="not in any turn"))
            if request.turns[0].text == f"She plays chess, my {known.predicate}.":
                facts.append(claim(f"{known.value} plays chess.", f"{known.value}|plays|chess"))
                entities.append(Mention(name=known.value, type="person"))
        told = [request.summary or "", *(item.text for item in [*request.facts, *request.turns])]
        return Extraction(facts=facts, entities=entities, summary=" ".join(told)[-900:])


class History:
    def __init__(self, memory, seed):
        self.ann, self.bo = memory, memory.in_space(memory.space, actor="bo")
        self.draw, self.step = random.Random(seed), 0
        self.secrets = {kind: self.word() for kind in KINDS}
        self.facts = {kind: [] for kind in KINDS}
        self.innocent = []
        """Facts that no erasure of a secret may take."""

    def word(self):
        letters = self.draw.choice(ALPHABETS)
        return "".join(self.draw.choices(letters, k=9)).capitalize()

    def play(self, steps):
        for kind in KINDS:
            self.tell(kind)
        for _ in range(steps):
            self.step += 1
            kind = self.draw.choice(list(self.secrets))
            moves = [self.tell, self.build_on, self.build_on, self.chat, self.bystander, self.tidy]
            with suppress(GraphmemError):  # Such as ending what has ended.
                self.draw.choice(moves + [self.label] * 3 * (kind == "entity"))(kind)

    def tell(self, kind):
        word, draw = self.secrets[kind], self.draw
        if kind == "fact_id":
            pet = {"subject": "Rex", "predicate": "chip", "value": word, "at": day(self.step)}
            told = [self.ann.remember(f"Rex has the chip {word}, day {self.step}.", **pet)]
        else:
            said = draw.choice(["My {} is {}.", "My {} {} lives in Rome.", "I work at {1}."])
            turns = [
                ("user", said.format(RELATIONS[kind], word)),
                ("assistant", f"Noted: {word.upper()}."),
            ]
            session = word if kind == "session_id" else f"s{draw.randrange(3)}"
            told = self.ann.add(turns, session_id=session, at=day(draw.randrange(30))).added
        self.facts[kind] += [fact for fact in told if word in fact.text]

    def build_on(self, kind):
        if not self.facts[kind]:
            return
        word, fact = self.secrets[kind], self.draw.choice(self.facts[kind])
        writer, how = self.draw.choice([self.ann, self.bo]), self.draw.randrange(5)
        if how == 0:
            writer.end(fact.id, outcome=f"{word} is over")
        elif how == 1:
            writer.retract(fact.id, reason=f"not {word}")
        elif how == 2:
            writer.take(writer.remember(f"See to {word}.", kind="handoff", derives=fact.id).id)
        else:
            visibility = self.draw.choice(["team", "private"])
            derived = {"derives": fact.id, "visibility": visibility, "rationale": word}
            writer.remember(f"So {word} matters.", subject=word, **derived)

    def chat(self, _):
        writer, draw = self.draw.choice([self.ann, self.bo]), self.draw
        hints = [f"She plays chess, my {relation}." for relation in RELATIONS.values()]
        said = draw.choice([*hints, "What of the chip?", "Where do I work?"])
        options = {"visibility": draw.choice(["team", "private"]), "wait": draw.random() < 0.8}
        writer.add(said, session_id=f"s{draw.randrange(5)}", **options)

    def bystander(self, kind):
        """A name that begins like the secret, and one that ends like it."""
        name = self.draw.choice([self.secrets[kind][:-2], self.secrets[kind][2:].capitalize()])
        desk = {"subject": name, "predicate": "desk", "value": str(self.step), "many": True}
        self.innocent.append(self.bo.remember(f"{name} has desk {self.step}.", **desk).text)

    def tidy(self, _):
        self.draw.choice(
            [
                lambda: self.ann.snapshot(f"step {self.step}"),
                lambda: self.ann.forget(timedelta(0), dry_run=False),
                lambda: self.ann.reextract(f"s{self.draw.randrange(5)}"),
                self.ann.flush,
            ]
        )()

    def label(self, kind):
        word, ann, text = self.secrets[kind], self.ann, f"Note {self.step}."

        def nickname():
            ann.remember(f"Nick{self.step} sings.", subject=f"Nick{self.step}")
            ann.remember(f"{word} sings.", subject=word)
            ann.merge(*self.draw.sample([word, f"Nick{self.step}"], 2))
            if self.draw.random() < 0.4:
                ann.unmerge(self.draw.choice([word, f"Nick{self.step}"]))

        self.draw.choice(
            [
                lambda: self.innocent.append(ann.remember(text, metadata={"who": word}).text),
                lambda: ann.end(ann.remember(text, kind="handoff").id, outcome=f"{word} did it"),
                lambda: ann.remember(text, kind="handoff", recipient=word),
                lambda: ann.remember(text, kind="decision", alternatives={word: "no"}),
                lambda: ann.remember(text, subject=f"{word}'s cat", visibility="private"),
                lambda: ann.add("I like tea.", session_id=f"{word}.md", metadata={word: 1}),
                lambda: ann.add([{"speaker": word, "content": "Bo likes jazz."}]),
                lambda: ann.snapshot(f"{word} {self.step}"),
                nickname,
            ]
        )()

    def erase(self, kind):
        word = self.secrets.pop(kind)
        self.ann.erase(**{kind: self.facts[kind][-1].id if kind == "fact_id" else word})
        return word


def reads(reader, words):
    """Every read there is, now and at each snapshot. A search does not quote its query."""
    query = " ".join(["friend work chip", *words])
    for view in reader, *(reader.as_of(snapshot=snapshot.name) for snapshot in reader.snapshots()):
        yield view.history(), view.entities(), view.rejected(), view.log(limit=None)
        yield view.search(query, history=True, limit=50), view.context(query, history=True).text
    yield reader.profile(), reader.briefing(), reader.snapshots(), reader.page_feed()
    yield [reader.session(session.id) for session in reader.sessions()], reader.pending()
    yield [reader.why(fact.id) for fact in reader.facts()[:5]], reader.diff("2020")
    yield reader.to_networkx().nodes(data=True)
    reader.export(file := io.StringIO())
    yield file.getvalue().encode().decode("unicode_escape")


def held_in_memory(*roots):
    """The text that these objects, and the package's cached functions, keep alive."""
    modules = [module for name, module in sys.modules.items() if name.startswith("graphmem")]
    cached = [item for module in modules for item in vars(module).values()]
    queue = [*roots, *(item for item in cached if hasattr(type(item), "cache_clear"))]
    seen, found = set(map(id, queue)), []
    for item in queue:
        if isinstance(item, str | bytes | np.ndarray):
            found.append(item if isinstance(item, str) else bytes(item).decode(errors="ignore"))
        elif not isinstance(item, type | ModuleType | FunctionType | BuiltinFunctionType):
            inside = [*gc.get_referents(item), *(item if isinstance(item, dict) else ())]
            for other in inside if type(item).__module__ != "logging" else ():
                if id(other) not in seen:
                    seen.add(id(other))
                    queue.append(other)
    return "\n".join(found)


def places(word, store, *readers):
    """Where the word is. Caches come first, since a read would renew them."""
    folder = Path(store) if "://" not in store else Settings().cache_home
    saved = [file.read_bytes() for file in folder.rglob("index-*")]
    texts = {
        "a saved index": b"".join(saved).decode(errors="ignore"),
        "memory": held_in_memory(readers[-1]),
        "the graph": readers[0].cypher("MATCH (n {space: $space}) RETURN properties(n) AS n"),
        "a read": [list(reads(reader, [])) for reader in readers],
    }
    return [place for place, text in texts.items() if word.lower() in str(text).lower()]


@pytest.mark.parametrize("seed", range(settings.default.max_examples // 20))
def test_erased_words_are_nowhere(open_memory, store, monkeypatch, seed):
    monkeypatch.setattr("graphmem.search.cache.WORTH_SAVING", 1)
    options = {"embedder": ToyEmbedder(dimensions=16)}
    history = History(open_memory(actor="ann", llm=Gossip(), **options), seed)
    readers = history.ann, open_memory(actor="bo", **options)
    history.play(24)
    for kind in history.draw.sample(KINDS, len(KINDS)):
        list(reads(readers[-1], history.secrets.values()))
        if len(history.secrets) == len(KINDS):
            assert len(places(history.secrets[kind], store, *readers)) == 4
        assert places(history.erase(kind), store, *readers) == [], kind
        assert set(history.innocent) <= {fact.text for fact in history.ann.history()}, kind
    assert history.ann.verify() == []
    word = history.word()
    history.bo.add(f"I live in {word}.", session_id=word, visibility="private")
    assert readers[-1].search(word)
    history.ann.erase(everything=True)
    assert places(word, store, *readers) == []
