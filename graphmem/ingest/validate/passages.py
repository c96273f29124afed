"""The turns of a request as sentences, and the search for the one behind a candidate."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from graphmem.ingest.validate import words as w
from graphmem.language.memory_blocks import memory_blocks, without_memory_blocks
from graphmem.language.sentences import sentences
from graphmem.protocols import Turn

_LONGEST_SENTENCE = 800
_COMPARED = 40
"""How many sentences one candidate is compared with, so that time stays linear."""
_NEAR = 20


class Sentence:
    def __init__(self, passage: "TurnText", number: int, text: str) -> None:
        self.passage, self.number, self.turn = passage, number, passage.turn
        self.tokens = w.tokens(text)
        self.words = [token.casefold() for token in self.tokens]
        self.stems = w.content(self.words)
        self.asks = text.rstrip("\"'\u201d)!").endswith(("?", "\uff1f"))

    @cached_property
    def personal(self) -> bool:
        return not w.table("self", "own").isdisjoint(self.words)

    @cached_property
    def clauses(self) -> list[range]:
        """For each word, the span of its clause."""
        joints, subjects = w.table("joints"), w.table("self", "own", "other")
        spans: list[range] = []
        for i, (word, after) in enumerate(zip(self.words, [*self.words[1:], ""], strict=False)):
            new_subject = word in ("and", "then") and (after in subjects or after == "now")
            if (w.is_mark(word) and word != '"') or word in joints or new_subject:
                spans += [range(len(spans), i)] * (i - len(spans)) + [range(i, i + 1)]
        return spans + [range(len(spans), len(self.words))] * (len(self.words) - len(spans))

    def positions(self, stems: frozenset[str]) -> list[int]:
        shared = stems & self.stems
        return [i for i, word in enumerate(self.words) if w.stem(word) in shared]

    def around(self, reach: int) -> Sequence["Sentence"]:
        return self.passage.sentences[max(0, self.number - reach) : self.number + reach + 1]

    def has_phrase(self, phrase: str) -> bool:
        """Whether this part of the turn holds the phrase, give or take a preposition."""
        wanted = _spelling(w.words(phrase))
        return bool(wanted.strip()) and wanted in _join(s.spelling for s in self.around(_NEAR))

    @cached_property
    def spelling(self) -> str:
        return _spelling(self.words)


def _spelling(words: Sequence[str]) -> str:
    glue = w.table("time_glue")
    return _join(w.stem(word) for word in words if word not in glue and not w.is_mark(word))


def _join(parts: Iterable[str]) -> str:
    return f" {' '.join(part.strip() for part in parts)} "


class TurnText:
    """A turn's own words: without the memory that was recalled into it."""

    def __init__(self, turn: Turn, previous: "TurnText | None") -> None:
        self.turn, self.previous = turn, previous
        self.text, self.recalled = without_memory_blocks(turn.text), memory_blocks(turn.text)

    @cached_property
    def sentences(self) -> list[Sentence]:
        texts = filter(None, map(str.strip, sentences(self.text, _LONGEST_SENTENCE)))
        return [Sentence(self, i, text) for i, text in enumerate(texts)]

    @cached_property
    def index(self) -> "SentenceIndex":
        return SentenceIndex(self.sentences)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word for sentence in self.sentences for word in sentence.words)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(map(w.stem, self.words))

    @cached_property
    def variants(self) -> frozenset[str]:
        """Other spellings of what is there: joined words, and initials."""
        found: set[str] = set()
        for sentence in self.sentences:
            found |= w.compounds(sentence.words)
        found.update("".join(word[0] for word in name) for name in self.names if len(name) > 1)
        return frozenset(found)

    def has_opening(self, word: str, letters: int) -> bool:
        """Whether one of its words has the same first four, five or six letters."""
        return len(word) >= letters and word[:letters] in self._openings

    @cached_property
    def _openings(self) -> frozenset[str]:
        spelled = filter(str.isalpha, self.words)
        return frozenset(word[:n] for word in spelled for n in (4, 5, 6) if len(word) >= n)

    @cached_property
    def names(self) -> list[list[str]]:
        """Its runs of capitalised words."""
        runs = []
        for sentence in self.sentences:
            kept = (t for t in sentence.tokens if t not in ("of", "I"))
            for capital, run in groupby(kept, lambda token: token[:1].isupper()):
                name = [word for word in map(str.casefold, run) if word not in w.table("function")]
                runs += [name] if capital and name else []
        return runs

    @cached_property
    def name_parts(self) -> dict[str, list[frozenset[str]]]:
        """For each word of a name, the first few names that it is part of."""
        parts: dict[str, list[frozenset[str]]] = defaultdict(list)
        for name in map(w.content, self.names):
            for stem in name:
                parts[stem] += [name] * (len(parts[stem]) < _COMPARED)
        return dict(parts)

    @cached_property
    def foreign(self) -> bool:
        """Whether it is in a language whose mood and polarity the tables cannot read."""
        spelled = [word for word in self.words if word.isalpha()]
        english = len(self.words & w.table("function") - {"a", "in", "no", "me", "so", "was"})
        english += any(w.stem(word) != word for word in spelled if word.endswith(("ed", "ing")))
        other = len(self.words & w.table("foreign")) + sum(not x.isascii() for x in spelled)
        return other > english or (not english and len(spelled) >= 5)

    def before(self, count: int) -> Iterator["TurnText"]:
        passage = self.previous
        while passage and count:
            yield passage
            passage, count = passage.previous, count - 1


@dataclass(frozen=True)
class Probe:
    """The stems by which a candidate is matched with a sentence."""

    text: frozenset[str]
    quote: frozenset[str]
    value: frozenset[str]

    def score(self, sentence: Sentence) -> float:
        weights = ((self.quote, 3), (self.value, 2), (self.text, 2))
        return sum(n * len(part & sentence.stems) / len(part) for part, n in weights if part)


class SentenceIndex:
    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self.postings: dict[str, list[Sentence]] = defaultdict(list)
        for sentence in sentences:
            for stem in sentence.stems:
                self.postings[stem].append(sentence)

    def best(self, probe: Probe) -> list[Sentence]:
        """The sentences that match best, a person's own words before any others."""
        shared = [s for s in probe.text | probe.quote | probe.value if s in self.postings]
        pool: dict[Sentence, None] = {}
        for stem in sorted(shared, key=lambda s: (len(self.postings[s]), s)):
            pool.update(dict.fromkeys(self.postings[stem][: _COMPARED - len(pool)]))
        ranks = {s: (probe.score(s), s.turn.role == "user", s.personal) for s in pool}
        top = max(ranks.values(), default=None)
        return [sentence for sentence, rank in ranks.items() if rank == top][:3]
