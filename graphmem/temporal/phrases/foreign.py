"""Phrases outside the grammar, which dateparser puts into English that the grammar reads.

Only its dictionaries are used for that, not its dates: it would pad "en marzo" with a day.
"""

import re
from datetime import datetime

LANGUAGES = ("es", "fr", "de", "it", "pt", "nl", "sv", "pl", "tr", "ru", "uk", "zh", "ja", "ko")

_LETTER = re.compile(r"[^\W\d_]")
_ENGLISH = re.compile(
    r"\b(?:the|ago|when|while|of|was|last|next|since|until|some\w*|\w+ly|days?|weeks?|months?"
    r"|years?|this|that|back|soon|later|earlier|once|before|after)\b",
    re.IGNORECASE,
)
_SHORT_WORD = re.compile(r"[A-Za-z]{1,3}")
_LEFTOVERS = re.compile(r"^am\b|(?<=\d)\.(?= )|(?<=\b\d{4}) year(?! ago)")
_STAMP = re.compile(
    r"(?=.*\b\d{4}\b)(?=.*\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)).*\b\d\d?:\d\d"
)


def translate(phrase: str) -> str | None:
    """The phrase in English, unless no language knows it or two of them disagree."""
    if _STAMP.match(phrase) and (stamp := _timestamp(phrase)):
        return stamp
    if not _LETTER.search(phrase) or _ENGLISH.search(phrase):
        return None
    from dateparser.conf import settings
    from dateparser.languages.loader import default_loader

    versions = {
        " ".join(_LEFTOVERS.sub("", locale.translate(phrase, settings=settings)).split())
        for locale in default_loader.get_locales(languages=list(LANGUAGES))
        if locale.is_applicable(phrase, settings=settings)
    }
    english = versions.pop() if len(versions) == 1 else None
    # "Out" and "set" are months in Portuguese, but seldom.
    return None if english and english.isalpha() and _SHORT_WORD.fullmatch(phrase) else english


def _timestamp(phrase: str) -> str | None:
    """A full date and time as mail and logs write it, put into ISO 8601."""
    from dateparser import parse

    moment = parse(
        phrase,
        languages=["en"],
        settings={
            "PARSERS": ["absolute-time"],
            "STRICT_PARSING": True,
            "RELATIVE_BASE": datetime(2000, 1, 1),  # noqa: DTZ001 - a wall-clock time
        },
    )
    seconds = re.search(r":\d\d:\d\d", phrase)
    return moment.isoformat(timespec="seconds" if seconds else "minutes") if moment else None
