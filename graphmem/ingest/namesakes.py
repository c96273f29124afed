"""Two people with one first name are told apart by what each is to the speaker.

The first keeps the name. The second is called "Anna (user's colleague)".
"""

from collections.abc import Iterator
from functools import cache

from graphmem.ingest.offline.lexicon import words
from graphmem.ingest.vocabulary import builtin
from graphmem.ledger.entities import first_name
from graphmem.protocols import Candidate, Extraction, Mention
from graphmem.store.aliases import name_id, predicate_id, predicate_of
from graphmem.store.reading import Reading
from graphmem.text import normalise

Relation = tuple[str, str]
"""Whose, and what: ("user", "sibling")."""


def told_apart(extraction: Extraction, reading: Reading, shown: frozenset[str]) -> Extraction:
    """The extraction, with a name of their own for each namesake.

    `shown` has the names that the extractor was told of. If it uses one alone, it means that one.
    """
    bearers = _Bearers(reading)
    reading.aliases.load(name_id(reading.head.id, m.name) for m in extraction.entities)
    renamed: dict[str, str] = {}
    mentions = []
    for mention in extraction.entities:
        name, aliases = first_name(mention.name) or mention.name, mention.aliases
        if mention.type in (None, "person", "animal") and _relations(mention):
            taken = [n for n in (name, *aliases) if bearers.is_anothers(n, mention)]
            aliases = [alias for alias in aliases if alias not in taken]
            if name in taken:
                name = _qualified(name, mention)
            if name != mention.name and first_name(mention.name) and not mention.relation:
                name = mention.name  # A model has told them apart itself.
            renamed |= dict.fromkeys(set(taken) - {m.name for m in extraction.entities}, name)
        elif name == mention.name and name not in shown and bearers.are_several(name):
            name = f"{name} (unclear which)"
        else:
            name = mention.name
        renamed[mention.name] = name
        mentions.append(mention.model_copy(update={"name": name, "aliases": aliases}))
    facts = [_renamed(fact, renamed) for fact in extraction.facts]
    return extraction.model_copy(update={"facts": facts, "entities": mentions})


def _renamed(fact: Candidate, names: dict[str, str]) -> Candidate:
    triple = {"subject": fact.subject, "value": fact.value}
    changed = {part: names[name] for part, name in triple.items() if name in names}
    return fact.model_copy(update={**changed, "entities": [names.get(n, n) for n in fact.entities]})


def _qualified(name: str, mention: Mention) -> str:
    return "{} ({}'s {})".format(name, *_relations(mention)[0])


def _relations(mention: Mention) -> list[Relation]:
    return list(_read(mention.relation or "", *mention.aliases))


def _read(*names: str) -> Iterator[Relation]:
    for name in names:
        owner, _, relation = name.replace("\u2019", "'").rpartition("'s ")
        if owner and relation.strip():
            yield owner, builtin().canonical(relation.split()[-1])


@cache
def kinship() -> set[str]:
    """The predicates that say what one person is to another."""
    return {builtin().canonical(word) for word in words("kin")}


class _Bearers:
    """What the first bearer of each name is to whom, from the store and from this extraction."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._introduced: dict[str, set[Relation]] = {}

    def is_anothers(self, name: str, mention: Mention) -> bool:
        """Whether a first name belongs to someone who is something else to the same person."""
        if len(name.split()) > 1 or not name[:1].isalpha() or normalise(name) == "user":
            return False
        aliases, entity = self._reading.aliases, self._id(name)
        if _qualified(name, mention) in self._namesakes(name):  # The first may have been erased.
            return True
        new = {(self._id(owner), relation) for owner, relation in _relations(mention)}
        called = _read(*(alias.name for alias in aliases.merged_into(entity)))
        known = {(self._id(owner), relation) for owner, relation in called}
        known |= self._introduced.get(entity, set())
        stated = set() if new & known else set(self._stated(entity))
        # A model gives no `relation`. It sees the facts, and knows when a colleague is promoted.
        rivals = known | stated if mention.relation else known
        if new.isdisjoint(known | stated) and {o for o, _ in new} & {o for o, _ in rivals}:
            return True
        self._introduced.setdefault(entity, set()).update(new)
        return False

    def are_several(self, name: str) -> bool:
        return any("'s " in other for other in self._namesakes(name))

    def _namesakes(self, name: str) -> list[str]:
        """The later bearers of a first name, unless they have been merged with the first."""
        reading = self._reading
        found = reading.aliases.of(name_id(reading.head.id, name), reading.reader)
        later = (alias.target_name for alias in found if first_name(alias.target_name))
        return [other for other in later if self._id(other) != self._id(name)]

    def _id(self, name: str) -> str:
        return self._reading.aliases.root(name_id(self._reading.head.id, name))

    def _stated(self, entity: str) -> Iterator[Relation]:
        reading, kin = self._reading, {predicate_id(name): name for name in kinship()}
        for row in reading.run("read/named", ids=reading.aliases.members(entity)):
            owner, relation = row["slot"].partition("/")[0], predicate_of(row["slot"])
            visible = row["visibility"] == "team" or row["author"] == reading.reader
            if visible and relation in kin:
                yield reading.aliases.root(owner), kin[relation]
