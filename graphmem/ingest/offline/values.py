"""Noun phrases: where one ends, and whether it has the shape that a slot asks for."""

from collections.abc import Callable, Collection

from graphmem.ingest.offline.lexicon import listed_verb, verb, words
from graphmem.ingest.offline.sentences import OMITTED
from graphmem.ingest.offline.tokens import TIME, Tokens, has, is_number, starts, word_at

_LONGEST = 9
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "`": "`", "*": "*"}
_BOUNDARY = ("preposition", "conjunction", "wh", "auxiliary", "adverb", "hedge", "negation")
_RELATIVE = {"that", "i", "we", "you", "he", "she", "they", "it", "called", "named", "if", "my"}
_NAME_LINKS = {"of", "de", "del", "da", "van", "von", "upon", "&", "'s", "the"}


def phrase_end(tokens: Tokens, start: int, stops: Collection[str] = ()) -> int:
    """Where the noun phrase that begins at `start` ends."""
    if closer := _QUOTES.get(word_at(tokens, start)):
        ends = (at + 1 for at in range(start + 2, len(tokens)) if tokens[at].word == closer)
        return next(ends, start)
    at = start
    while at < len(tokens):
        token, opening = tokens[at], at == start or tokens[at - 1].word in words("determiner")
        if token.word == TIME and opening and at > start and len(token.text) == 4:
            pass  # A model year.
        elif token.word == "&" or (token.capitalised and token.word not in stops):
            pass
        elif (
            not token.is_word
            or token.word in stops
            or (starts(tokens, at, *_BOUNDARY) and not (opening and at > start))
            or (not opening and word_at(tokens, at - 1) != "of" and _opens_another(tokens, at))
        ):
            break
        at += 1
    while at > start and tokens[at - 1].word in ("of", "&", *words("determiner")):
        at -= 1
    return at if at - start <= _LONGEST else start


def _opens_another(tokens: Tokens, at: int) -> bool:
    word = tokens[at].word
    return word in _RELATIVE or word in words("determiner", "pointer", "frequency")


def bare(tokens: Tokens) -> Tokens:
    """A phrase without its quotation marks and its article."""
    if len(tokens) > 2 and tokens[0].word in _QUOTES:
        return tokens[1:-1]
    article = len(tokens) > 1 and tokens[0].word in words("determiner", "possessive")
    return tokens[1:] if article and not tokens[0].capitalised else tokens


def head(tokens: Tokens) -> str:
    """The noun that a phrase is about: "map" in "an old map of Peru"."""
    before = [token.word for token in tokens]
    return before[before.index("of", 1) - 1] if "of" in before[1:] else before[-1]


def read(shape: str, tokens: Tokens, start: int, stops: Collection[str] = ()) -> int:
    """Where a value of this shape ends: at `start` if there is none."""
    reader = _READERS.get(shape)
    if reader:
        return reader(tokens, start, stops)
    end = _thing(tokens, start, stops)
    return end if end > start and _belongs(tokens[start:end], shape) else start


def _belongs(phrase: Tokens, shape: str) -> bool:
    """Whether the class holds the phrase's head, or else names it: "a Honda Jazz"."""
    if head(phrase) in words(shape):
        return True
    return any(
        (size := starts(phrase, at, shape))
        and all(
            token.capitalised or is_number(token) or token.word in words("classifier")
            for token in phrase[at + size :]
        )
        for at in range(len(phrase))
    )


def _thing(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    end = phrase_end(tokens, start, stops)
    phrase = tokens[start:end]
    if not phrase or phrase[0].word in _QUOTES:
        return end
    counted = phrase[0].word == "one" and len(phrase) > 1 and phrase[1].word != "of"
    loose = any(t.word in words("pointer") and not t.text.isupper() for t in phrase[counted:])
    unnamed = head(phrase) in words("vague", "determiner", "possessive", "frequency")
    theirs = phrase[0].word in ("his", "her", "their")
    return start if loose or theirs or (unnamed and not phrase[-1].capitalised) else end


def _name(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    end = _thing(tokens, start, stops)
    if end == start or tokens[start].word in _QUOTES:
        return end
    at = start + (tokens[start].word in ("the", "a", "an"))
    if not any(token.capitalised for token in tokens[1:]) and tokens[0].text.islower():
        # With no capitals to go by, a name is a word or two with no article.
        plain = all(t.word.isalpha() and not verb(t.word)[1] for t in tokens[start:end])
        known = has(tokens[start:end], "nowhere", "common", "determiner", "possessive", "number")
        return end if plain and not known and end - start <= 2 else start
    while at < end - 1 and tokens[at].word in words("district"):
        at += 1
    if at == end or not tokens[at].capitalised:
        return start
    named = all(
        t.capitalised or is_number(t) or t.word in _NAME_LINKS or t.word in words("district")
        for t in tokens[at:end]
    )
    return end if named else start


def _place(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    end = _name(tokens, start, stops)
    if has(tokens[start:end], "nowhere", "software") or word_at(tokens, start) in ("a", "an"):
        return start
    return end


def _labelled(*labels: str) -> Callable[[Tokens, int, Collection[str]], int]:
    """A reader of "project Elm" and "the billing project"."""

    def reader(tokens: Tokens, start: int, stops: Collection[str]) -> int:
        end = _thing(tokens, start, stops)
        phrase = bare(tokens[start:end])
        if len(phrase) < 2 or tokens[start].word in ("a", "an", "my", "our"):
            return start
        return end if phrase[0].word in labels or phrase[-1].word in labels else start

    return reader


def _activity(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """A thing, or the doing of one: "jazz", "walking in the rain", "to cook"."""
    at = start + (word_at(tokens, start) == "to")
    if at == start and "ing" not in verb(word_at(tokens, at))[1]:
        return _thing(tokens, start, stops)
    if at >= len(tokens) or not tokens[at].is_word:
        return start
    end = at + 1
    while True:
        after = end
        while word_at(tokens, after) in words("preposition") - words("conjunction") - {*stops}:
            after += 1
        reach = phrase_end(tokens, after, stops)
        if reach == after or reach - start > _LONGEST or _thing(tokens, after, stops) != reach:
            break
        end = reach
    cut_short = end == at + 1 and (reach > after or word_at(tokens, end) in words("wh", "pointer"))
    return start if cut_short or tokens[end - 1].word in words("light") else end


def _amount(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    at = start + starts(tokens, start, "roughly")
    if at >= len(tokens) or not is_number(tokens[at]) or tokens[at].word == TIME:
        return start
    end = max(phrase_end(tokens, at, stops), at + 1)
    rate = word_at(tokens, end) in ("a", "an", "per") and word_at(tokens, end + 1) in words("unit")
    return end + 2 * rate


def _pay(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    end = _amount(tokens, start, stops)
    return end if end > start and tokens[end - 1].word in ("year", "annum") else start


def _years(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    word = word_at(tokens, start)
    alone = phrase_end(tokens, start, stops) == start + 1
    counts = word_at(tokens, start + 1) in words("preposition")
    return start + (word.isdecimal() and len(word) <= 2 and alone and not counts)


def _street(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    end = phrase_end(tokens, start, stops)
    numbered = end - start > 1 and is_number(tokens[start])
    return end if numbered and tokens[start + 1].capitalised else start


def _any(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """What an attribute may be: a time, an amount or a noun phrase."""
    at = start + (word_at(tokens, start) in ("at", "on", "in"))
    if word_at(tokens, at) == TIME:
        while word_at(tokens, at + 1) == TIME:
            at += 1
        return max(at + 1, phrase_end(tokens, at + 1, stops))
    if (end := max(_amount(tokens, at, stops), _name(tokens, at, stops))) > at:
        return end
    word = word_at(tokens, start)
    acts = listed_verb(word) and "ing" in verb(word)[1]
    participle = "participle" in verb(word)[1] and "base" not in verb(word)[1]
    if participle or word in words("quality") or word == OMITTED:
        return start
    end = _thing(tokens, start, stops)
    unfinished = acts and (end > start + 1 or word_at(tokens, end) in words("preposition"))
    return start if unfinished or has(tokens[start:end], "quality") else end


_READERS: dict[str, Callable[[Tokens, int, Collection[str]], int]] = {
    "thing": _thing,
    "name": _name,
    "place": _place,
    "project": _labelled("project"),
    "team": _labelled("team", "squad", "department"),
    "activity": _activity,
    "amount": _amount,
    "pay": _pay,
    "years": _years,
    "street": _street,
    "any": _any,
}
