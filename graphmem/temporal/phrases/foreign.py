"""Phrases in other languages, which dateparser puts into English that the grammar reads.

Only its dictionaries are used for that, not its dates: it would pad "en marzo" with a day.
"""

import re
from collections.abc import Iterator

_COMMON = ["es", "fr", "de", "it", "pt", "nl", "sv", "pl", "tr", "ru", "uk", "zh", "ja", "ko"]
_OTHERS = ["ar", "cs", "da", "el", "fi", "he", "hu", "id", "nb", "ro", "th", "vi"]
"""Tried only when no common language knows the words."""

# The words around a date that dateparser's dictionaries lack.
_FRAMING = {
    word: english
    for english, words in {
        "since": "desde depuis seit dal dalla da sinds od с",
        "until": "hasta até jusqu'à jusqu'au jusqu'en bis fino tot до",
        "last": "pasado pasada passado passada dernier dernière scorso scorsa letzten letzte "
        "letztes letzter afgelopen vorige",
        "next": "próximo próxima prochain prochaine prossimo prossima nächsten nächste nächstes "
        "volgende",
        "": "el la le il lo o a al en em no na zum op",
    }.items()
    for word in words.split()
}
_NUMBERS = {
    word: str(number)
    for words in (
        "dos tres cuatro cinco seis siete ocho nueve diez",
        "dois três quatro cinco seis sete oito nove dez",
        "duas",
        "due tre quattro cinque sei sette otto nove dieci",
        "twee drie vier vijf zes zeven acht negen tien",
    )
    for number, word in enumerate(words.split(), 2)
}
_STARTING = re.compile(
    r"^(?:ab(?: de[mn])?|dès|vanaf|[aà] partire? d(?:e|el|u|o|a|al))\s|^(?:从|從|自)"
    r"|(?:から|より|起|开始|開始|부터|'?[dt][ae]n itibaren)$"
)
"""The words for "starting from". A state starts where the date that is left does."""
_LETTER = re.compile(r"[^\W\d_]")
_ENGLISH = re.compile(
    r"\b(?:the|ago|when|while|of|was|last|next|since|until|some\w*|\w+ly|days?|weeks|months?"
    r"|years?|this|that|back|soon|later|earlier|once|before|after|for|my)\b"
)
_MORNING = re.compile(r"\b(?:la mañana|am morgen)\b")
_SHORT_WORD = re.compile(r"[a-z]{1,3}")
_LEFTOVERS = re.compile(r"^am\b|(?<=\d)\.(?= )|(?<=\b\d{4}) year(?! ago)|^in year (?=\d{4})")


def translations(phrase: str) -> Iterator[str]:
    """What the phrase may be in English: as a whole, then with its framing words set apart."""
    phrase = _STARTING.sub("", phrase.lower().replace("’", "'"))
    # "Out" and "set" are months in Portuguese, but seldom; "mañana" is not always tomorrow.
    doubtful = _ENGLISH.search(phrase) or _MORNING.search(phrase) or _SHORT_WORD.fullmatch(phrase)
    if doubtful or not _LETTER.search(phrase):
        return
    if whole := _translate(phrase):
        yield whole
    words = phrase.split()
    core = " ".join(_NUMBERS.get(word, word) for word in words if word not in _FRAMING)
    framing = " ".join(_FRAMING.get(word, "") for word in words).strip()
    if re.fullmatch(r"\d{4}", core):
        yield f"{framing} {core}"
    elif core != phrase and _LETTER.search(core) and (framing or not _SHORT_WORD.fullmatch(core)):
        yield f"{framing} {_translate(core) or '?'}"


def _translate(phrase: str) -> str | None:
    """The phrase in English, unless no language knows it or two of them disagree."""
    from dateparser.conf import settings
    from dateparser.languages.loader import default_loader

    for languages in (_COMMON, _OTHERS):
        versions = {
            " ".join(_LEFTOVERS.sub("", locale.translate(phrase, settings=settings)).split())
            for locale in default_loader.get_locales(languages=languages)
            if locale.is_applicable(phrase, settings=settings)
        }
        if versions:
            return versions.pop() if len(versions) == 1 else None
    return None
