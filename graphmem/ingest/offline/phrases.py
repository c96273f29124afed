"""Noun phrases: where one ends, and what it is about."""

from collections.abc import Collection

from graphmem.ingest.offline.lexicon import verb, words
from graphmem.ingest.offline.tokens import Tokens, has, is_number, starts, uncased, word_at

LONGEST = 9
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "`": "`", "*": "*"}
_BOUNDARY = ("linking", "auxiliary", "adverb", "hedge", "negation", "chatter")
_RELATIVE = {"that", "i", "we", "you", "he", "she", "they", "it", "called", "named", "if", "my"}
_NAMING = ("named", "called", "and")
_NAME_LINKS = {"of", "de", "del", "da", "van", "von", "upon", "&", "'s", "the"}


def phrase_end(tokens: Tokens, start: int, stops: Collection[str] = ()) -> int:
    """Where the noun phrase that begins at `start` ends."""
    if closer := _QUOTES.get(word_at(tokens, start)):
        ends = (at + 1 for at in range(start + 2, len(tokens)) if tokens[at].word == closer)
        return next(ends, start)
    at = start
    while at < len(tokens):
        token, opening = tokens[at], at == start or tokens[at - 1].word in words("determiner")
        if (
            (token.word == "'s" and word_at(tokens, at + 1) not in words("auxiliary"))
            or token.word == "&"
            or (token.capitalised and token.word not in stops)
        ):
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
    return at if at - start <= LONGEST else start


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


def thing(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    end = phrase_end(tokens, start, stops)
    phrase = tokens[start:end]
    if not phrase or phrase[0].word in _QUOTES:
        return end
    counted = phrase[0].word == "one" and len(phrase) > 1 and phrase[1].word != "of"
    loose = any(t.word in words("pointer") and not t.text.isupper() for t in phrase[counted:])
    noun = next(token for token in reversed(phrase) if token.word == head(phrase))
    unnamed = noun.word in words("vague", "determiner", "possessive", "frequency")
    unnamed = unnamed or (
        len(phrase) == 1 and (noun.word in words("quality") or noun.word.isdecimal())
    )
    theirs = phrase[0].word in ("his", "her", "their", "of") or noun.word.endswith("%")
    loose = loose or word_at(tokens, end) in ("one", "ones")
    return start if loose or theirs or (unnamed and not noun.capitalised) else end


def name(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    end = thing(tokens, start, stops)
    if end == start or tokens[start].word in _QUOTES:
        return end
    doing = (at for at in range(start + 1, end) if tokens[at].text in words("going_on"))
    end = next(doing, end)
    at = start + (tokens[start].word in ("the", "a", "an"))
    known_place = " ".join(token.word for token in tokens[at:end]) in words("place")
    if known_place or (
        end == at + 1 and tokens[at].word in words("software", "first_name", "company")
    ):
        return end
    if not tokens[start].capitalised and uncased(tokens):
        # With no capitals to go by, a name is a word or two with no article.
        plain = all(t.word.isalpha() and not verb(t.word)[1] for t in tokens[start:end])
        known = has(tokens[start:end], "no_name")
        plain = plain and not (tokens[end - 1].word.endswith("s") and len(tokens[end - 1].word) > 3)
        return end if plain and not known and end - start <= 2 else start
    at += 2 * (word_at(tokens, at) in ("city", "state") and word_at(tokens, at + 1) == "of")
    while at < end - 1 and tokens[at].text in words("district", "colour"):
        at += 1
    if at >= end or not tokens[at].capitalised:
        return start
    named = all(
        t.capitalised or is_number(t) or t.word in _NAME_LINKS or t.word in words("district")
        for t in tokens[at:end]
    )
    return end if named else start


def called(phrase: Tokens) -> tuple[str, list[Tokens]] | None:
    """The noun of such a phrase, and the names that it gives."""
    nouns = [at for at, token in enumerate(phrase) if token.word in words("kin", "animal")]
    names: list[Tokens] = []
    at = nouns[-1] + 1 if nouns else len(phrase)
    for end in range(at, len(phrase) + 1):
        if end == len(phrase) or not phrase[end].is_word or phrase[end].word in _NAMING:
            names, at = names + [phrase[at:end]] * (end > at), end + 1
    names = [name for name in names if name[0].text not in words("classifier")]
    return (phrase[nouns[-1]].word, names) if names else None
