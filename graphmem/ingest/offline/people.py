"""The people and things that a session names, and who "she" or "my sister" is."""

from dataclasses import dataclass, field

from graphmem.ingest.offline.lexicon import words
from graphmem.ingest.offline.subjects import Subject
from graphmem.protocols import Mention

USER = "user"
TEAM = "team"


def spoken(name: str) -> str:
    """How a sentence refers to a subject: "the user's sister", "Mia"."""
    return f"the {name}" if name.split("'s ")[0] in (USER, TEAM) else name


def relation_type(relation: str) -> str:
    return "person" if relation.split()[-1] in words("kin") else "animal"


@dataclass
class Cast:
    speaker: str = USER
    mentions: dict[str, Mention] = field(default_factory=dict)
    _recent: dict[str, str] = field(default_factory=dict)
    """The people of this sentence and the last that named any, each with their relation."""
    _stale: bool = False

    def next_turn(self, speaker: str) -> None:
        self.speaker, self._recent = speaker, {}

    def next_sentence(self) -> None:
        self._stale = True

    def mention(self, name: str, type: str | None, alias: str | None = None) -> None:
        known = self.mentions.get(name) or Mention(name=name)
        aliases = list(dict.fromkeys([*known.aliases, alias])) if alias else known.aliases
        self.mentions[name] = Mention(name=name, type=known.type or type, aliases=aliases)

    def person(self, name: str, relation: str = "") -> str:
        """Note someone known by name, by their relation to the speaker, or both."""
        described = f"{self.speaker}'s {relation}" if relation else None
        # People have many friends, so "my friend" is no other name for this one.
        alias = described if name and relation not in words("one_of_many") else None
        name = name or described or ""
        self.mention(name, relation_type(relation) if relation else None, alias)
        if self._stale:
            self._recent, self._stale = {}, False
        self._recent[name] = relation or self._recent.get(name, "")
        return name

    def resolve(self, subject: Subject) -> str | None:
        """The name of a clause's subject, or of an attribute's owner. None if in doubt."""
        if not subject.third_person or subject.determiner == "my":
            return self.speaker
        if subject.kind == "other":
            return None
        if subject.determiner in ("our", "the"):
            return USER if self.speaker == USER else TEAM
        if subject.kind == "pronoun" or subject.determiner:
            other_sex = (
                "male" if (subject.determiner or subject.name) in ("she", "her") else "female"
            )
            fits = [
                name
                for name, relation in self._recent.items()
                if relation.rpartition(" ")[2] not in words(other_sex)
            ]
            return fits[0] if len(fits) == 1 else None
        return self.person(subject.name, subject.relation)
