"""The people and things that a session names, and who "she" or "my sister" is."""

from dataclasses import dataclass, field

from graphmem.ingest.offline.lexicon import words
from graphmem.ingest.offline.subjects import Subject, read_relative
from graphmem.ingest.offline.tokens import Tokens, word_at
from graphmem.ingest.vocabulary import builtin
from graphmem.protocols import Mention

USER = "user"
TEAM = "team"


def spoken(name: str) -> str:
    """How a sentence refers to a subject: "the user's sister", "Mia"."""
    return f"the {name}" if name.split("'s ")[0] in (USER, TEAM) else name


def relation_type(relation: str) -> str:
    return "person" if relation.split()[-1] in words("kin") else "animal"


def one_of_many(relation: str) -> bool:
    """People have many friends, so "my friend" does not say which."""
    return relation.rpartition(" ")[2] in words("one_of_many") and "best" not in relation


@dataclass
class People:
    speaker: str = USER
    mentions: dict[str, Mention] = field(default_factory=dict)
    _recent: dict[str, str] = field(default_factory=dict)
    """The people of this sentence and the last that named any, each with their relation."""
    _stale: bool = False
    _name_words: set[str] = field(default_factory=set)
    _last_bearer: dict[str, str] = field(default_factory=dict)
    """Whom each first name stood for when it last came with a relation."""

    @property
    def group(self) -> str:
        """Whose "the deadline" is. Named speakers share it."""
        return USER if self.speaker == USER else TEAM

    def next_turn(self, speaker: str, *, afresh: bool = False) -> None:
        if afresh or speaker != self.speaker:
            self.speaker, self._recent = speaker, {}

    def next_sentence(self) -> None:
        self._stale = True

    def mention(self, name: str, type: str | None, *aliases: str) -> None:
        known = self.mentions.get(name) or Mention(name=name)
        self._name_words.update(name.split())
        names = list(dict.fromkeys([*known.aliases, *aliases]))
        self.mentions[name] = known.model_copy(
            update={"type": known.type or type, "aliases": names}
        )

    def person(self, name: str, relation: str = "") -> str:
        """Note someone known by name, by their relation to the speaker, or both."""
        described = f"{self.speaker}'s {relation}"
        lasting = relation and not one_of_many(relation) and not relation.endswith("s")
        aliases = [described] if name and lasting else []
        if name and relation:
            self._last_bearer[name] = self._bearer(name, relation)
        name = self._last_bearer.get(name) or name or described
        self.mention(name, relation_type(relation) if relation else None, *aliases)
        self._recent.pop(described, None)
        self._note(name, relation)
        return name

    def _bearer(self, name: str, relation: str) -> str:
        """A second Anna in a session, who is something else to the speaker, is told apart."""
        described = f"{self.speaker}'s {builtin().canonical(relation.split()[-1])}"
        first = self.mentions.get(name) or Mention(name=name)
        same_owner = (first.relation or "").startswith(f"{self.speaker}'s ")
        if same_owner and first.relation != described and " " not in name:
            first = Mention(name=f"{name} ({described})")
        if not first.relation:
            self.mentions.setdefault(first.name, first)
            self.mentions[first.name] = self.mentions[first.name].model_copy(
                update={"relation": described}
            )
        return first.name

    def bystanders(self, tokens: Tokens, *, described: bool) -> None:
        """Note others whom a later "she" could mean. One that is no mention only casts doubt.

        If the subject is being `described`, "a lawyer" is nobody else.
        """
        at = 2 if described and word_at(tokens, 0) in ("a", "an") else 0
        while at < len(tokens):
            token, read = tokens[at], read_relative(tokens, at)
            known = token.text in self._name_words
            if read:
                self.person(read[0].name, read[0].relation)
            elif token.capitalised and token.word in words("first_name") and not known:
                self.person(token.text)
            elif token.word in words("kin") or (token.capitalised and not known):
                self._note(token.text, token.word)
            at = read[1] if read else at + 1

    def _note(self, name: str, relation: str) -> None:
        if self._stale or len(self._recent) > 8:
            self._recent, self._stale = {}, False
        self._recent[name] = relation or self._recent.get(name, "")

    def resolve(self, subject: Subject) -> str | None:
        """The name of a clause's subject, or of an attribute's owner. None if in doubt."""
        if not subject.third_person or subject.determiner == "my":
            return self.speaker
        if subject.kind == "other":
            return None
        if subject.determiner in ("our", "the"):
            return self.group
        if subject.kind != "pronoun" and not subject.determiner:
            return self.person(subject.name, subject.relation)
        other_sex = "male" if (subject.determiner or subject.name) in ("she", "her") else "female"
        fits = [
            name
            for name, relation in self._recent.items()
            if relation.rpartition(" ")[2] not in words(other_sex)
        ]
        if len(fits) != 1 or fits[0] not in self.mentions:
            return None
        self._note(fits[0], self._recent[fits[0]])
        return fits[0]
