"""A sentence's asserted clauses: for each, the subject, the verb group and what follows it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from graphmem.ingest.offline.lexicon import listed_verb, verb, words
from graphmem.ingest.offline.subjects import Subject, name_end, read_subject
from graphmem.ingest.offline.tokens import TIME, Tokens, first, has, starts, uncased, word_at
from graphmem.ingest.offline.verbs import VerbGroup, verb_group

_BREAKS = {",", ";", ":", "-", "–", "—", "(", ")", "!", "."}


@dataclass(slots=True, frozen=True)
class Clause:
    sentence: str
    tokens: Tokens
    """The whole sentence's."""
    opening: int
    """Where the clause starts, with its leading adverbs and time phrases."""
    verb_start: int
    end: int
    subject: Subject
    verb: VerbGroup

    @property
    def own(self) -> Tokens:
        return self.tokens[self.opening : self.end]

    @property
    def rest(self) -> Tokens:
        return self.tokens[self.verb.end : self.end]

    @property
    def recalled(self) -> bool:
        """Whether it is tied to another time: "when I moved to Rome, I ..." or the other half."""
        joints = (word_at(self.tokens, at) for at in (self.opening - 1, self.end, self.end + 1))
        framed = word_at(self.tokens, 0) in words("temporal") and self.verb.tense == "past"
        if word_at(self.tokens, 0) == "after" and has(self.tokens[1:3], "elapsed"):
            framed = False  # "After ten years in Leeds, I moved to York" is news.
        before, *after = joints
        if before in words("temporal"):
            return True
        return self.verb.tense == "past" and (framed or "when" in after or "while" in after)


def clauses(sentence: str, tokens: Tokens) -> list[Clause]:
    """The clauses that the sentence asserts: not those it asks, supposes or reports."""
    found = list(_scan(sentence, tokens))
    asking, doubtful = question_start(tokens), disowned(tokens)
    ends = [clause.opening for clause in found[1:]] + [len(tokens)]
    found = [
        replace(clause, end=_trimmed(tokens, clause.verb.at, end))
        for clause, end in zip(found, ends, strict=False)
    ]
    return [c for c in found if c.verb.at not in doubtful and _asserted(c, asking)]


def disowned(tokens: Tokens) -> set[int]:
    """The places where the sentence supposes, jokes, or reports another's words."""
    if has(tokens, "joking") or _staged(tokens) or _set_elsewhere(tokens):
        return set(range(len(tokens)))
    places: set[int] = set()
    at = 0
    while (found := first(tokens[at:], "unreal", "reporting", "own_report")) is not None:
        at += found
        if size := starts(tokens, at, "own_report"):
            at += size
            continue
        # A report ends at "but" or a semicolon. A supposition may run on past them.
        ends = (i for i in range(at, len(tokens)) if tokens[i].word in ("but", ";"))
        enquires = word_at(tokens, at - 1) in words("enquiring")
        supposes = starts(tokens, at, "unreal") and not enquires
        end = len(tokens) if supposes else next(ends, len(tokens))
        places.update(range(at, end))
        at = end
    return places


def _staged(tokens: Tokens) -> bool:
    """True after a label such as "Mia:" or "Option A:"."""
    label = tokens[: next((at for at, t in enumerate(tokens[:6]) if t.word == ":"), 0)]
    return has(label, "staging") or (len(label) == 1 and has(label, "first_name"))


def _set_elsewhere(tokens: Tokens) -> bool:
    """True of "In Skyrim I ...": a name that is no known place may be a game's or a book's."""
    end = name_end(tokens, 1) if word_at(tokens, 0) == "in" else 1
    opens = word_at(tokens, end + (word_at(tokens, end) == ",")) in ("i", "we", "my")
    return end > 1 and opens and not has(tokens[1:end], "place")


def question_start(tokens: Tokens) -> int | None:
    """Where the sentence starts to ask."""
    if not any(token.word == "?" for token in tokens[-3:]):
        asks = word_at(tokens, 0) in words("auxiliary") and word_at(tokens, 1) in ("i", "we", "you")
        return 0 if asks and word_at(tokens, 1) != "you" else None
    for at, token in enumerate(tokens):
        opens = at == 0 or tokens[at - 1].word in _BREAKS or tokens[at - 1].word in ("so", "and")
        chatty = token.word == "any" or (
            token.word in words("wh") and word_at(tokens, at + 1) in words("auxiliary")
        )
        if chatty or (opens and token.word in words("wh", "auxiliary", "asking")):
            return at
    return 0


def _asserted(clause: Clause, asking: int | None) -> bool:
    tokens, at = clause.tokens, clause.verb.at
    if clause.verb.unreal or has(tokens[clause.opening : at], "hedge"):
        return False
    lead = tokens[clause.opening + starts(tokens, clause.opening, "lead_in") : clause.verb_start]
    if has(lead, "negation") and lead[-1].word != "longer":
        return False
    if any(_conditions(tokens, place) for place in range(clause.opening, clause.end)):
        return False
    if asking is None or at < asking:
        return True
    return has(tokens[max(clause.opening - 2, 0) : clause.verb_start], "presupposing")


def _conditions(tokens: Tokens, at: int) -> bool:
    """Whether a condition starts here, as none does in "wondering if" or "if that helps"."""
    idiom = word_at(tokens, at - 1) in words("enquiring") or starts(tokens, at, "own_report")
    return tokens[at].word in ("if", "unless") and not idiom


def _trimmed(tokens: Tokens, verb_at: int, end: int) -> int:
    """A clause's end, without a request that follows it: "I'm vegan, any ideas for tonight?"."""
    joints = (at for at in range(verb_at + 1, end) if tokens[at].word in (*_BREAKS, "so"))
    end = next((at for at in joints if word_at(tokens, at + 1) in words("request")), end)
    while end > verb_at + 1 and (
        tokens[end - 1].word in _BREAKS - {")"} | {"?"}
        or tokens[end - 1].word in words("chatter")
        or tokens[end - 1].word in words("conjunction")
    ):
        end -= 1
    return end


def _scan(sentence: str, tokens: Tokens) -> Iterator[Clause]:
    """Try for a subject and a verb wherever a clause can open."""
    at, last, loose = 0, None, bool(tokens) and uncased(tokens)
    while at < len(tokens):
        clause = _clause_at(sentence, tokens, at, last)
        if clause:
            yield clause
            aside = word_at(tokens, clause.opening) == "who"
            last = last if aside and last else clause
        fronted = last is None and tokens[0].word in words("preposition")
        at = _next_opening(tokens, clause.verb.at if clause else at, loose or fronted)


def _next_opening(tokens: Tokens, at: int, loose: bool) -> int:
    """After a joint. `loose` typing has none, and a subject alone opens a clause."""
    while at < len(tokens):
        word = tokens[at].word
        size = (word in _BREAKS) or starts(tokens, at, "conjunction", "factive")
        at += size or 1
        if size or word_at(tokens, at) == "who":
            break
        if loose and word_at(tokens, at) in ("i", "we", "my") and not _governs(tokens, at - 1):
            break
    return at


def _governs(tokens: Tokens, at: int) -> bool:
    """Whether the word needs what follows it: "hope i", "with my", "the car i"."""
    word = tokens[at].word
    if at == 1 and tokens[0].word in words("preposition") - {"to"} and listed_verb(word):
        return False  # "For work I use a laptop."
    relative = word_at(tokens, at - 1) in ("the", "that", "this")
    return (
        relative
        or listed_verb(word)
        or word in words("auxiliary", "wh", "preposition", "subordinating")
    )


def _clause_at(sentence: str, tokens: Tokens, opening: int, last: Clause | None) -> Clause | None:
    at = opening
    while True:
        lead = _lead_in_length(tokens, at)
        if lead < 2 and (read := read_subject(tokens, at)):
            subject, verb_start = read
            if last and subject.name == _stands_for(last):
                subject = last.subject
            if (group := verb_group(tokens, verb_start)) and _agrees(subject, tokens, verb_start):
                return Clause(sentence, tokens, opening, verb_start, len(tokens), subject, group)
        if not lead:
            break
        at += lead
    return _without_subject(sentence, tokens, opening, at, last)


def _stands_for(clause: Clause) -> str | None:
    """The pronoun that can only mean the clause's subject, if the next clause opens with it.

    After "the deadline is not Friday" or "has changed", "it" is the deadline.
    """
    subject, verb = clause.subject, clause.verb
    if subject.kind == "relative":
        return "they" if subject.relation.endswith("s") and verb.base == "be" else None
    over = verb.negated or verb.tense != "present"
    return "it" if subject.kind == "attribute" and verb.base in ("be", "change") and over else None


def _lead_in_length(tokens: Tokens, at: int) -> int:
    """How many tokens from `at` are an adverb, a time or an aside that can precede a subject."""
    for size in (0, 1, 2):
        if word_at(tokens, at + size) == TIME:
            joint = word_at(tokens, at + size + 1 + (word_at(tokens, at + size + 1) == ","))
            if at and joint in ("and", "but", "so"):
                return 0  # It closes the clause before.
            return size + 1 + (word_at(tokens, at + size + 1) == ",")
        if word_at(tokens, at + size) not in words("time_lead"):
            break
    size = starts(tokens, at, "lead_in", "adverb", "hedge", "bygone", "negation")
    return size and size + (word_at(tokens, at + size) == ",")


def _without_subject(
    sentence: str, tokens: Tokens, opening: int, at: int, last: Clause | None
) -> Clause | None:
    """A verb that shares the last subject, or opens a terse note: "Just moved to Oslo"."""
    word = word_at(tokens, at)
    terse = (
        word in words("terse")
        and opening < at + 1
        and (last is None or not last.subject.third_person)
    )
    group = verb_group(tokens, opening, skip=at, terse=last is None) if listed_verb(word) else None
    if not group:
        return None
    forms = verb(word)[1]
    if last is None:
        # "Living in Oslo is costly" and "Moved by the film, Ana wept" have other subjects.
        comma = next((i for i in range(at, len(tokens)) if tokens[i].word == ","), len(tokens))
        fronted = comma < len(tokens) and "ing" in forms and word_at(tokens, comma + 1) != "i"
        if not terse or fronted or (has(tokens[at + 1 : comma], "auxiliary") and "ing" in forms):
            return None
        if any(
            t.is_word and not starts(tokens, i, "lead_in", "adverb", "news")
            for i, t in enumerate(tokens[:opening])
        ):
            return None
        return Clause(sentence, tokens, opening, at, len(tokens), Subject("speaker"), group)
    joined = {t.word for t in tokens[opening - 1 : at]} & {"and", "but", "then", "so", "now"}
    listed = word in words("listing") and last.verb.tense == "present"
    if ((terse and group.tense == "past") or listed) and tokens[opening - 1].word in _BREAKS:
        joined |= {","}
    resumed = word_at(tokens, last.opening) == "who" and tokens[opening - 1].word == ","
    if not (joined or resumed) or (tokens[at].capitalised and at > 0):
        return None
    # In "I have a friend who quit and moved to Rome", it is the friend who moved.
    if has(tokens[last.verb.end : opening], "embedding") or (
        forms == {"s"} and not last.subject.third_person
    ):
        return None
    if "base" in forms and "past" not in forms:
        # "I want to quit and move to Rome" does not say that I move.
        infinitive = any(t.word in ("to", *words("modal")) for t in tokens[last.verb.at : at])
        if (infinitive and "now" not in joined) or last.subject.third_person:
            return None
        if last.verb.progressive and "now" not in joined:
            return None
        shared = last.verb.unreal or last.verb.negated or last.verb.tense == "future"
        group.unreal |= shared and not joined & {"but", "now"}
    if "participle" in forms and last.verb.tense == "perfect":
        group.tense = "perfect"
        group.unreal |= last.verb.negated and "but" not in joined
    group.unreal |= last.verb.unreal and "but" not in joined
    return Clause(sentence, tokens, opening, opening, len(tokens), last.subject, group)


def _agrees(subject: Subject, tokens: Tokens, at: int) -> bool:
    """A name takes "lives", not "live": that tells "Ana lives" from "Prices live"."""
    while size := starts(tokens, at, "adverb", "negation"):
        at += size
    word = word_at(tokens, at)
    if subject.kind != "name" or word in words("modal") or word in ("will", "'s"):
        return True
    return bool(subject.companion) or (
        word not in ("are", "were", "am") and bool(verb(word)[1] & {"s", "past"})
    )
