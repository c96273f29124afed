"""Keeps the entities and aliases that the turns support."""

from itertools import pairwise

from graphmem.ingest.validate import shape
from graphmem.ingest.validate import words as w
from graphmem.ingest.validate.passages import Probe, Sentence
from graphmem.ingest.validate.scene import Scene
from graphmem.language.redact import MARKER
from graphmem.protocols import Mention
from graphmem.text import normalise


def check_mentions(mentions: list[Mention], scene: Scene) -> list[Mention]:
    kept = (_check(mention, scene) for mention in mentions)
    return [mention for mention in kept if mention]


def _check(mention: Mention, scene: Scene) -> Mention | None:
    name = _usable(mention.name)
    if name is None:
        return None
    aliases = [alias for alias in map(_usable, mention.aliases) if alias]
    places = {said: _find(said, name, scene) for said in (name, *aliases)}
    home = next((place for place in places.values() if place), None)
    if home is None and normalise(name) not in scene.speakers and not scene.is_entity(name):
        return None

    def spelled(said: str) -> str:
        place = places[said] or home
        return shape.as_said_by(place.turn, said) if place else said

    full = spelled(name)
    kept = [
        spelled(alias)
        for alias in aliases
        if _same_numbers(name, alias)
        and _joins(full, spelled(alias), bool(places[alias]), scene)
        and normalise(spelled(alias)) != normalise(full)
    ]
    kind = shape.name(mention.type)
    return Mention(name=full, type=kind and kind.casefold(), aliases=list(dict.fromkeys(kept)))


def _usable(said: str) -> str | None:
    name = shape.name(said)
    if name is None or MARKER in shape.conceal(name):
        return None
    pronoun = not name.isupper() and name.casefold() in w.table("vague", "anaphor", "self", "own")
    return None if pronoun or name == "I" else name


def _find(said: str, name: str, scene: Scene) -> Sentence | None:
    """A sentence that holds a name. "Ana's sister" is found in Ana's "my sister"."""
    owner, _, thing = said.replace("\u2019", "'").rpartition("'s ")
    wanted = w.stems(thing if normalise(owner) in scene.speakers else said)
    if not wanted:  # a name made of common words: "WHO", "The Who"
        words = set(w.words(said))
        found = (p for p in scene.passages.values() if words and words <= p.words)
        return next((p.sentences[0] for p in found if p.turn.role in ("user", "assistant")), None)
    for sentence in scene.index.best(Probe(w.stems(name), wanted, wanted)):
        shared = len(wanted & sentence.stems)
        enough = shared == len(wanted) or (said == name and 2 * shared >= len(wanted))
        if enough and sentence.turn.role in ("user", "assistant"):
            return sentence
    return None


def _same_numbers(name: str, alias: str) -> bool:
    """False of "Gate 21" and "Gate 22"."""
    ours, theirs = (set(filter(w.is_number, w.stems(said))) for said in (name, alias))
    return ours <= theirs or theirs <= ours


def _joins(name: str, alias: str, said: bool, scene: Scene) -> bool:
    """Whether an alias may stand for a name. Only a speaker can give themselves another name."""
    speakers = [x for x in (name, alias) if scene.identity(x) in scene.speakers]
    speakers += [x for x in (name, alias) if normalise(x) in scene.speakers and x not in speakers]
    if len(speakers) == 2:
        return False
    if speakers:
        other = alias if speakers[0] == name else name
        return _introduces(speakers[0], other, scene)
    plain, short = normalise(name), normalise(alias)
    return said or short in w.initials(name) or plain in w.initials(alias)


def _introduces(speaker: str, name: str, scene: Scene) -> bool:
    wanted = w.stems(name)
    if normalise(speaker) != "user" and scene.is_entity(name):
        return False
    first = w.words(name)[:1]
    for sentence in scene.index.best(Probe(wanted, wanted, wanted)):
        pairs = [f"{a}_{b}" for a, b in pairwise(sentence.words)]
        if normalise(sentence.turn.speaker) == normalise(speaker) and any(
            pair in w.table("introductions")
            and sentence.words[i + 2 : i + 3] == first
            and sentence.words[i + 3 : i + 4] != ["'s"]
            and (not pair.startswith("name") or sentence.words[i - 1] == "my")
            for i, pair in enumerate(pairs)
        ):
            return True
    return False
