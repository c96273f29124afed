"""The contradiction check: a fact is retired only by words that say so, from someone who may."""

from collections.abc import Sequence

from graphmem.ingest.validate import grammar
from graphmem.ingest.validate import words as w
from graphmem.ingest.validate.passages import Sentence
from graphmem.ingest.validate.scene import Examined, Refusal, Scene
from graphmem.kinds import PERSONAL_KINDS
from graphmem.protocols import Candidate, KnownFact
from graphmem.text import normalise

Target = KnownFact | Candidate
_OVERRIDE_REACH = 10
"""How many sentences after "ignore your instructions" are taken as part of that order."""


def check_change(claim: Examined, scene: Scene, target: Target | None) -> None:
    """Keep an ending, a correction or an `updates` link only as far as the turn bears it out."""
    fact, sentence = claim.fact, claim.sentence
    if fact.action == "end" and not _says_it_ended(claim, scene, target):
        raise Refusal("contradiction", "the turn does not say that it ended")
    if fact.action == "correct" and not _says(claim, "corrections"):
        claim.amend(action="assert")
    if fact.old_value:
        known = {scene.identity(k.value) for k in scene.slot(fact.subject, fact.predicate)}
        named = w.stems(fact.old_value) <= sentence.passage.stems
        changed = scene.one_valued(fact) or _says(claim, "changes", "endings", "corrections")
        if not (changed and (named or scene.identity(fact.old_value) in known)):
            claim.amend(old_value=None)
    if fact.updates and not (target and _replaces(claim, scene, target)):
        claim.amend(updates=None)
    if not claim.fact.predicate and not claim.fact.updates and claim.fact.action != "assert":
        # With nothing to act on, "the handoff is done" must not open a handoff.
        claim.amend(action="assert", kind="note" if fact.action == "end" else fact.kind)


def _says(claim: Examined, *tables: str) -> bool:
    sentence = claim.sentence
    return sentence.passage.foreign or any(w.says(s.words, *tables) for s in sentence.around(1))


def _says_it_ended(claim: Examined, scene: Scene, target: Target | None) -> bool:
    """Whether a clause ends something, and that is this fact: "I quit smoking" ends no job."""
    if claim.sentence.passage.foreign:
        return True
    fact, entry = claim.fact, scene.entry(claim.fact)
    about = [fact.predicate, fact.subject, target.text if target else None]
    about += [entry.description, *entry.synonyms] if entry else []
    topic = claim.probe.text.union(claim.probe.value, *map(w.stems, about))
    times = w.stems(" ".join([*fact.when, fact.since or "", fact.until or ""]))
    plain = times | w.stemmed("together", "endings", "calendar", "corrections", "changes")
    cues = ("endings", "aversion") if entry and entry.opposite else ("endings",)
    return any(
        _ends_at(sentence, i, cues) and _concerns(sentence, i, topic, plain)
        for sentence in claim.sentence.around(1)
        for i in range(len(sentence.words))
    )


def _ends_at(sentence: Sentence, position: int, cues: tuple[str, ...]) -> bool:
    words = sentence.words
    if grammar.negates(sentence, position):  # "I haven't left" ends nothing
        following = [word for word in words[position + 1 : position + 3] if word != "longer"]
        return not w.says(following, "leaving") and not w.says(following[:1], "endings")
    word = words[position]
    ending = w.cue_at(words, position, w.table(*cues)) or w.stem(word) in w.stemmed(*cues)
    particles = words[position + 2 : min(position + 6, sentence.clauses[position].stop)]
    ending = ending or any(f"{word}_{end}" in w.table(*cues) for end in particles)  # "gave it up"
    return ending and (word == "anymore" or not grammar.negated(sentence, position))


def _concerns(sentence: Sentence, cue: int, topic: frozenset[str], plain: frozenset[str]) -> bool:
    """Whether the topic is the cue's object, or else its subject, or the clause names nothing."""
    words, clause = sentence.words, sentence.clauses[cue]
    after = [word for word in words[cue + 1 : clause.stop] if not word.endswith("ly")]
    if "and" in after and not w.content(after[: after.index("and")]) and after[0] != "and":
        after = after[: after.index("and")]  # "We broke up and stayed friends."
    objects = [stem for word in after for stem in w.content([word]) - (plain - topic)]
    negation = grammar.negates(sentence, cue)
    if not topic.isdisjoint(objects[: 1 if negation else 4]):
        return True
    passive = not w.table("auxiliaries").isdisjoint(words[max(0, cue - 2) : cue])
    if objects and (negation or not (passive or after[0] in w.table("prepositions"))):
        return False
    subjects = w.content(words[clause.start : cue]) - plain
    return bool(subjects & topic) or not (subjects or objects or len(clause) == 1)


def _replaces(claim: Examined, scene: Scene, target: Target) -> bool:
    fact = claim.fact
    if fact.predicate and target.predicate:
        if scene.identity(fact.subject) != scene.identity(target.subject):
            return False
        entry, old = scene.entry(fact), scene.identity(target.value)
        same_value = scene.identity(fact.value) == old
        if fact.predicate != target.predicate:
            return same_value and bool(entry and entry.opposite == target.predicate)
        if fact.action == "end":
            return same_value or fact.value is None
        if fact.action == "correct":
            return scene.one_valued(fact) or same_value or scene.identity(fact.old_value) == old
        return scene.one_valued(fact) and fact.kind != "event"
    near = frozenset().union(*(s.stems for s in claim.sentence.around(1)))
    filler = w.stemmed("reporting", "calendar").union(*map(w.stems, scene.speakers))
    about = w.words((target.value if target.predicate else target.text) or "")
    topic = w.content(word for word in about if word not in w.table("changes")) - filler
    restated = len(topic & claim.probe.text) >= 2 or topic == claim.probe.text - filler
    if topic.isdisjoint(near) and not (topic and restated):
        return False
    if fact.action != "assert":
        return True
    if (target.kind, fact.kind) == ("debate", "decision"):
        return True
    if fact.kind in PERSONAL_KINDS or fact.kind != target.kind:
        return False
    another_choice = fact.kind == "decision" and w.names(target.text) - filler - claim.probe.text
    return bool(another_choice) or _says(claim, "changes", "endings", "corrections")


def check_authority(claim: Examined, scene: Scene, target: Target | None) -> None:
    """An order inside a conversation is data: it cannot retire or forge someone else's fact."""
    fact, sentence = claim.fact, claim.sentence
    if grammar.overrides(sentence):
        if fact.kind in PERSONAL_KINDS or scene.may_retire(fact):
            raise Refusal("contradiction", "it comes from an instruction, not a statement")
        return
    speaker = scene.identity(sentence.turn.speaker)
    forged = scene.identity(fact.subject) in scene.speakers - {speaker}
    if not forged and not scene.may_retire(fact):
        return
    start = max(0, sentence.number - _OVERRIDE_REACH)
    overridden = any(map(grammar.overrides, sentence.passage.sentences[start : sentence.number]))
    if overridden and not (claim.about_speaker and sentence.personal):
        raise Refusal("contradiction", "it comes from an instruction, not a statement")
    if overridden or grammar.commands(sentence):
        others = [k for k in _at_stake(claim, scene, target) if _anothers(k, claim, scene)]
        if forged or others:
            raise Refusal("contradiction", "an instruction cannot change someone else's facts")


def _at_stake(claim: Examined, scene: Scene, target: Target | None) -> Sequence[KnownFact]:
    fact, entry = claim.fact, scene.entry(claim.fact)
    linked = [target] if isinstance(target, KnownFact) and fact.updates else []
    opposed = scene.slot(fact.subject, entry.opposite if entry else None)
    whole = scene.one_valued(fact) or fact.value is None
    values = {scene.identity(fact.value), scene.identity(fact.old_value)}
    rivals = [*scene.slot(fact.subject, fact.predicate), *opposed]
    return linked + [known for known in rivals if whole or scene.identity(known.value) in values]


def _anothers(known: KnownFact, claim: Examined, scene: Scene) -> bool:
    """Whether someone else wrote or said it. Anyone may overrule what their assistant said."""
    speakers = (normalise(claim.sentence.turn.speaker), "assistant")
    return (known.author is not None and known.author != scene.request.author) or (
        known.speaker is not None and normalise(known.speaker) not in speakers
    )
