"""The evidence check: the right speaker said it, in these words, and meant it."""

from collections import Counter
from collections.abc import Iterable

from graphmem.ingest.validate import grammar
from graphmem.ingest.validate import words as w
from graphmem.ingest.validate.passages import Probe, TurnText
from graphmem.ingest.validate.scene import Examined, Refusal, Scene
from graphmem.kinds import LASTING_KINDS, PERSONAL_KINDS
from graphmem.text import normalise

_ECHO = 0.8
"""The share of a fact's words that one recalled line must hold for it to be a repetition."""


def check_source(claim: Examined, scene: Scene) -> None:
    """Only people speak for themselves. An assistant speaks for itself, and for the work."""
    fact, turn = claim.fact, claim.sentence.turn
    if turn.role in ("system", "tool"):
        raise Refusal("evidence", f"it comes from a {turn.role} message")
    if turn.role == "user":
        return
    owner = normalise(fact.subject or "").partition("'s ")[0]
    about_user = owner in scene.people or (not owner and any(map(claim.opens_with, scene.people)))
    if about_user and (fact.kind in PERSONAL_KINDS or fact.kind == "observation"):
        raise Refusal("evidence", "the assistant said it, not the user")
    own = owner == normalise(turn.speaker)
    attributed = own or claim.opens_with(turn.speaker) or "assistant" in claim.text_words
    if fact.kind in PERSONAL_KINDS and not attributed:
        raise Refusal(
            "evidence", "the assistant said it, and it is not attributed to the assistant"
        )
    text = claim.probe.text
    if fact.action == "assert" and text:
        nothing: frozenset[str] = frozenset()
        for line in scene.recalled.best(Probe(text, nothing, nothing)):
            news = text - line.stems
            if len(news) <= (1 - _ECHO) * len(text) and not news & _particulars(claim):
                raise Refusal("evidence", "the assistant only repeats what is already in memory")
    if fact.subject and not own and (about_user or fact.kind in PERSONAL_KINDS):
        claim.drop_triple()


def _particulars(claim: Examined) -> frozenset[str]:
    return w.names(claim.fact.text) | claim.probe.value | set(filter(w.is_number, claim.probe.text))


def check_wording(claim: Examined, scene: Scene) -> None:
    """The turn holds the value, and enough of the text."""
    fact, probe, passage = claim.fact, claim.probe, claim.sentence.passage
    valued = bool(fact.value) and _holds(passage, fact.value or "")
    if passage.foreign and (valued or (probe.quote and probe.quote <= passage.stems)):
        translated = (fact.value or "").isascii() and not any(map(str.isascii, probe.quote))
        if fact.value and not valued and not translated and scene.may_retire(fact):
            claim.drop_triple()
        return
    if fact.value and not valued and not _refers_to_value(claim, scene):
        if probe.value & probe.text or fact.action != "assert":
            raise Refusal("evidence", f"the turn does not hold its value, {fact.value!r}")
        claim.drop_triple()
    text = probe.text - w.stemmed("reporting") or probe.text
    here = text & passage.stems
    if not valued and 2 * len(here) < len(text):
        near = frozenset().union(here, *(text & other.stems for other in passage.before(2)))
        enough = 3 * len(near) >= len(text) or len(near) >= 4
        tied = here or _answers(claim) or _redates(claim)
        if not (enough and tied) and not _ends_known(claim, scene):
            raise Refusal("evidence", "no turn says it")
    names = w.names(fact.text) & text - passage.stems
    strangers = not valued and names and w.names(fact.text).isdisjoint(passage.stems)
    if strangers and names.isdisjoint(scene.said) and names.isdisjoint(scene.familiar):
        raise Refusal("evidence", "it names someone or something that no turn does")
    if not fact.value and _swaps_number(claim, scene):
        raise Refusal("evidence", "the turn gives another number")


def _holds(passage: TurnText, value: str) -> bool:
    """Whether the value is there, or is a plain respelling of what is there."""
    words = [word for word in w.words(value) if not w.is_mark(word)]
    wanted = w.content(words) or frozenset(map(w.stem, words))
    if not wanted:
        return value in passage.text
    missing = wanted - passage.stems
    if not missing or not w.initials(value).isdisjoint(passage.words - w.table("function")):
        return True
    if w.stem("".join(words)) in passage.stems:
        return True
    names = frozenset() if passage.foreign else w.names(f"a {value}")
    missing -= passage.variants
    # Words that begin alike are forms of one word. Names must agree for longer: Austria, Australia.
    alike = 4 if passage.foreign else 5
    missing -= {s for s in missing if passage.has_opening(s, alike + (s in names))}
    if names & missing:  # "Rome, Italy" only adds to "Rome"; "New Delhi" is not "New York"
        parts = passage.name_parts
        whole = (name for stem in names - missing for name in parts.get(stem, [wanted]))
        if not any(name <= wanted for name in whole):
            return False
    if numbers := set(filter(w.is_number, wanted)):
        return numbers.isdisjoint(missing)  # the unit may be spelled out, or implied
    return 2 * len(missing) <= len(wanted)


def _answers(claim: Examined) -> bool:
    return not w.table("affirmation").isdisjoint(claim.sentence.passage.sentences[0].words[:2])


def _redates(claim: Examined) -> bool:
    """True of "Sorry, April, not March", which leaves the rest of the fact to an earlier turn."""
    fact, sentence = claim.fact, claim.sentence
    phrases = filter(None, (*fact.when, fact.since, fact.until))
    amends = fact.action == "correct" and w.says(sentence.words, "corrections")
    return amends and any(map(sentence.has_phrase, phrases))


def _refers_to_value(claim: Examined, scene: Scene) -> bool:
    """Whether the turn points at a value named just before, or known: "yes", "I moved there"."""
    fact, sentence = claim.fact, claim.sentence
    value = fact.value or ""
    if _ends_known(claim, scene) or normalise(value) == normalise(sentence.turn.speaker):
        return True
    for entity in scene.request.entities:
        names = (entity.name, *entity.aliases)
        same = normalise(value) in map(normalise, names)
        if same and any(_holds(sentence.passage, name) for name in names):
            return True
    points = _answers(claim) or not w.table("anaphor").isdisjoint(sentence.words)
    if scene.may_retire(fact) and not points and not _redates(claim):
        return False
    earlier = (p for p in sentence.passage.before(6) if p.turn.role in ("user", "assistant"))
    return any(_holds(passage, value) for passage in earlier)


def _ends_known(claim: Examined, scene: Scene) -> bool:
    """Whether it ends a value in force, which "I quit my job" need not name."""
    fact = claim.fact
    values = {scene.identity(known.value) for known in scene.slot(fact.subject, fact.predicate)}
    in_force = not fact.value or scene.identity(fact.value) in values
    return fact.action == "end" and fact.predicate is not None and in_force


def _swaps_number(claim: Examined, scene: Scene) -> bool:
    if not w.table("calendar").isdisjoint(claim.text_words):
        return False  # a date may have been worked out
    numbers = w.content(word for word in claim.text_words if word[:1].isdecimal())
    sentence = claim.sentence
    return (
        bool(numbers)
        and any(word[:1].isdecimal() for word in sentence.words)
        and numbers.isdisjoint(sentence.passage.stems)
        and numbers.isdisjoint(sentence.passage.variants)
        and numbers.isdisjoint(scene.said)
    )


def keep_stated_times(claim: Examined) -> None:
    fact = claim.fact
    if fact.when or fact.since or fact.until:

        def stated(phrase: str | None) -> str | None:
            return phrase.strip() if phrase and claim.sentence.has_phrase(phrase) else None

        when = [phrase for phrase in map(stated, dict.fromkeys(fact.when)) if phrase]
        claim.amend(when=when, since=stated(fact.since), until=stated(fact.until))


def check_mood(claim: Examined, scene: Scene) -> None:
    """What was wished, asked or supposed may be remembered as that, and sets no state."""
    fact, sentence = claim.fact, claim.sentence
    mood: grammar.Mood | None = "question" if sentence.asks else None
    if not sentence.passage.foreign:
        mood = _commonest(grammar.mood(sentence, i) for i in claim.anchors)
        strict = scene.may_retire(fact) and fact.kind in PERSONAL_KINDS
        if strict and any(grammar.conditional(sentence, i) for i in claim.anchors):
            mood = "supposition"
    elif not scene.may_retire(fact):
        return
    if fact.tense == "future" and fact.kind == "state" and not mood:
        mood = "plan"
    if mood is None or _allows(claim, scene, mood):
        return
    if not w.says(claim.text_words, "hedges"):
        raise Refusal("evidence", f"the turn has it as a {mood}, not as a fact")
    if fact.action != "assert" or (fact.predicate and not w.says(claim.triple_words, "hedges")):
        claim.drop_triple()
    elif not fact.predicate and fact.kind in ("state", "decision"):
        claim.amend(kind="note", updates=None)


def _commonest(moods: Iterable[grammar.Mood | None]) -> grammar.Mood | None:
    counts = Counter(moods)
    asserted = counts.pop(None, 0)
    return counts.most_common(1)[0][0] if counts.total() > asserted else None


def _allows(claim: Examined, scene: Scene, mood: grammar.Mood) -> bool:
    fact = claim.fact
    if fact.kind == "decision":
        return mood == "plan" or (mood == "wish" and not scene.may_retire(fact))
    if fact.kind not in PERSONAL_KINDS:
        return fact.action == "assert" or mood == "plan"
    if claim.sentence.turn.role == "assistant" and not scene.may_retire(fact):
        return fact.kind == "note" or "assistant" in claim.text_words
    if fact.kind == "preference" and fact.action == "assert" and mood in ("wish", "request"):
        return not scene.one_valued(fact)
    if mood != "plan":
        return False
    if fact.action == "end":
        return bool(fact.until or fact.when or fact.since)
    if fact.kind == "event":
        return fact.tense == "future" or bool(fact.when)
    return bool(fact.since)


def check_polarity(claim: Examined, scene: Scene) -> None:
    """What was denied, or is over, is not asserted as current."""
    fact, sentence, anchors = claim.fact, claim.sentence, claim.anchors
    if fact.action == "end" or sentence.passage.foreign or not anchors:
        return
    entry = scene.entry(fact)
    opposed = bool(entry and entry.opposite)
    denied = sum(grammar.negated(sentence, i) for i in anchors) * 2 > len(anchors)
    averse = denied or (opposed and grammar.governed_by(sentence, anchors[0], "aversion"))
    if w.says(claim.triple_words, "negatives"):
        if (
            opposed
            and not averse
            and all(grammar.governed_by(sentence, i, "fondness") for i in anchors)
        ):
            raise Refusal("evidence", "the turn says the opposite")
        return
    state = fact.kind in LASTING_KINDS and fact.ongoing and not fact.until
    valued = bool(fact.value and claim.probe.value & sentence.stems)
    left = state and valued and all(grammar.governed_by(sentence, i, "leaving") for i in anchors)
    if averse or (left and not w.says(claim.triple_words, "leaving")):
        if fact.kind not in PERSONAL_KINDS and not scene.may_retire(fact) and not valued:
            return
        keeps = ("negatives", "leaving") if valued else ("negatives", "leaving", "hedges")
        if not w.says(claim.text_words, *keeps) and not _denies_by_prefix(claim):
            raise Refusal("evidence", "the turn denies it")
        if valued:
            claim.drop_triple()
    elif state and valued and all(grammar.bygone(sentence, i) for i in anchors):
        claim.amend(ongoing=False)


def _denies_by_prefix(claim: Examined) -> bool:
    """True of "ineligible" for "not eligible"."""
    prefixes = ("un", "in", "im", "dis", "non")
    roots = (word[len(p) :] for word in claim.text_words for p in prefixes if word.startswith(p))
    return any(len(root) > 3 and root in claim.sentence.words for root in roots)


def check_subject(claim: Examined, scene: Scene) -> None:
    """Someone else's news is not the speaker's, nor the speaker's theirs."""
    fact, sentence = claim.fact, claim.sentence
    if fact.kind not in PERSONAL_KINDS or sentence.passage.foreign:
        return
    if sentence.turn.role == "assistant" and not fact.subject:
        return  # What it recommended is its own word, whoever the sentence is about.
    actors = {grammar.actor(sentence, i) for i in claim.anchors}
    if claim.about_speaker:
        others = sorted(actor for actor in actors if actor and actor != "i")
        if others and "i" not in actors:
            _check_whose_news(claim, scene, others[0])
        elif scene.one_valued(fact) and fact.kind == "state" and _impersonal(claim):
            raise Refusal("evidence", "the turn does not say it of the speaker")
    elif fact.subject:
        subject = scene.identity(fact.subject)
        other_speaker = subject in scene.speakers and subject != scene.identity(
            sentence.turn.speaker
        )
        if other_speaker and actors == {"i"} and scene.may_retire(fact):
            raise Refusal("evidence", f"{sentence.turn.speaker} said it, not {fact.subject}")
        named = w.stems(fact.subject.rpartition("'s ")[2])
        if fact.subject[0].isupper() and named and named.isdisjoint(sentence.passage.stems):
            own_news = actors == {"i"} and w.table("other").isdisjoint(sentence.passage.words)
            known = scene.is_entity(fact.subject) or subject in scene.speakers
            if named.isdisjoint(scene.said) and (own_news or not known):
                raise Refusal("evidence", f"the turn is not about {fact.subject}")


def _check_whose_news(claim: Examined, scene: Scene, actor: str) -> None:
    fact = claim.fact
    if actor in w.words(claim.sentence.turn.speaker) or w.says(claim.triple_words, "relations"):
        return
    if w.stem(actor) in w.content(claim.triple_words):
        return
    named = w.stem(actor) in claim.probe.text or w.says(claim.text_words, "relations")
    if actor in w.table("other"):
        named = named or bool(w.names(fact.text) - claim.probe.value)
    if not named:
        raise Refusal("evidence", "the turn says it of someone else")
    common_noun = actor in w.tokens(fact.text) and w.stem(actor) not in w.stemmed("relations")
    if scene.may_retire(fact) and not common_noun:
        claim.drop_triple()


def _impersonal(claim: Examined) -> bool:
    """True of "Rome is lovely" as evidence that the speaker lives there."""
    passage = claim.sentence.passage
    asked = any(s.asks for p in passage.before(1) for s in p.sentences[-3:])
    shared = (claim.probe.text | w.content(claim.triple_words)) - claim.probe.value
    opening = claim.sentence.words[0]  # "Turned forty today" leaves out its "I".
    return (
        w.table("self", "own").isdisjoint(passage.words)
        and not (opening in w.table("verbs", "nobody") or opening.endswith("ed"))
        and not asked
        and shared.isdisjoint(claim.sentence.stems)
        and not w.says(claim.sentence.words, "changes", "corrections")
    )
