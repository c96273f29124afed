"""How names and values are compared, and how ids are made."""

import hashlib
import re
import unicodedata

USER = "user"
"""The entity that "I" means in a space."""
NAME_PREDICATES = "name", "full_name", "fullname", "display_name", "displayname"
"""Those whose value is what their subject is called."""
_ACCENTS = re.compile("[\u0300-\u036f]")
_LETTER = re.compile(r"\w([\u0300-\u036f]*)")
_ARTICLE = re.compile(r"^(?:the|an?) (?=\S)")
_INITIALS = re.compile(r"\b(?:[^\W\d]\.){2,}")
_OF_THE_USER = re.compile(rf"^{USER}$|(?:^|\(){USER}'s ")
_SURROGATE = re.compile("[\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace lone surrogates, which no database or encoder accepts."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def normalise(name: str) -> str:
    """Fold case, accents, spacing and a leading article. "C", "C++" and "C#" stay apart."""
    plain = name if name.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", name))
    folded = " ".join(plain.casefold().replace("\u2019", "'").split())
    if folded.count(".") > 1:
        folded = _INITIALS.sub(lambda match: match[0].replace(".", ""), folded)
    return _ARTICLE.sub("", folded.strip("\"'\u201c\u201d ").rstrip(".,;:!? ")) or folded


def is_the_users(name: str) -> bool:
    """Whether a name depends on who the user is, as "user" and "Anna (user's sister)" do."""
    return bool(_OF_THE_USER.search(normalise(name)))


def accents(name: str) -> dict[int, str]:
    """The accents that `normalise` drops, by their letter's place from the end of the name."""
    letters = () if name.isascii() else _LETTER.findall(unicodedata.normalize("NFKD", name))
    return {place: marks for place, marks in enumerate(reversed(letters)) if marks}


def accents_differ(a: str, b: str) -> bool:
    """Whether a letter has one accent in `a` and another in `b`. Leaving one out is no change."""
    theirs = accents(b)
    return any(theirs.get(place, marks) != marks for place, marks in accents(a).items())


def predicate_name(name: str) -> str:
    """Spell a predicate in lower snake case."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def digest(*parts: object) -> str:
    """A stable 80-bit id for a tuple of strings, numbers and Nones."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=10).hexdigest()
