"""Secrets that need no label: keys that services issue, private keys, and logins in addresses.

The shapes of issued keys are Kingfisher's rules. Only its scanner is used, which never touches the
network. The rules are written for source code, so they are given the text's random-looking words,
one to a line. Most text has none, and then they are not even loaded.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

from graphmem.language.redact.values import Secret, is_key_like, is_placeholder, is_random
from graphmem.settings import Settings

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_KEY_LABEL = r"[ A-Z0-9]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = re.compile(
    rf"-----BEGIN{_KEY_LABEL}"
    rf"(?:(?:[^-]++|-(?!----))*+-----END{_KEY_LABEL}"
    r"|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)++)"  # pasted without its last line
)
_IN_AN_ADDRESS = re.compile(
    r"://(?:[^\s/:@\"]{0,200}+:(?P<password>[^\s/?#\"]{1,500})(?=@[\w\[])"
    r"|(?=[\w-]{0,200}\d)(?P<token>[\w-]{24,200}+)(?=@\w)"
    r"|(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<hook>[\w/-]{20,}))"
)

_LONG_WORD = re.compile(r"(?<![\w.+/=~-])[\w.+/=~-]{20,}", re.ASCII)
_LONGEST_KEY = 4000
_HASH = re.compile(r"(?:0x)?[\da-f.-]+", re.IGNORECASE)
_WELL_KNOWN = re.compile(
    r"(?:(?<![\w-])|(?<=\\[nt]))(?:"
    r"(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|AIza|GOCSPX-"
    r"|ya29\.|hf_|gsk_|xai-|pplx-|npm_|pypi-|dop_v1_|shpat_|hvs\.|SG\.|AGE-SECRET-KEY-|gmt_)"
    r"(?P<body>[\w-]{16,}+(?:\.[\w-]{16,}+)*)"
    r"|(?:AKIA|ASIA(?=[A-Z]{0,15}\d))[A-Z\d]{16}\b"
    r"|eyJ[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]*)",
    re.ASCII,
)
"""The commonest keys, and graphmem's own. Kingfisher wants a key's exact length, and some keys'
other halves: these go even when they are cut short, mistyped or alone."""


def find(text: str) -> Iterator[Secret]:
    if "PRIVATE KEY" in text:
        yield from (Secret(*key.span(), "private key") for key in _PRIVATE_KEY.finditer(text))
    addresses = set()
    for match in _IN_AN_ADDRESS.finditer(text):
        part = match.lastgroup or 0
        addresses.add(match.start() + 1)
        if not is_placeholder(match[part]):
            yield Secret(*match.span(part), "password" if part == "password" else "key")
    unknown = []
    for word in _LONG_WORD.finditer(text):
        keys = _WELL_KNOWN.finditer(text, *word.span())
        known = [key for key in keys if not key["body"] or is_key_like(key["body"])]
        yield from (Secret(*key.span(), "key") for key in known)
        if not known and word.start() not in addresses and _may_be_a_key(word[0]):
            unknown.append(word)
    if unknown:
        yield from _scanned(unknown)


def _may_be_a_key(word: str) -> bool:
    return len(word) <= _LONGEST_KEY and any(
        len(part) >= 16 and not _HASH.fullmatch(part) and is_random(part)
        for part in (word, *word.split("/"))
    )


def _scanned(words: list[re.Match[str]]) -> Iterator[Secret]:
    lines = [word[0].rstrip(".") + "\n" for word in words]
    starts = list(accumulate(map(len, lines), initial=0))
    for finding in _scanner().scan("".join(lines)):
        start, end = finding.location["start_offset"], finding.location["end_offset"]
        line = bisect_right(starts, start) - 1
        if finding.visible and end < starts[line + 1] and not _HASH.fullmatch(finding.secret):
            shift = words[line].start() - starts[line]
            yield Secret(start + shift, end + shift, "key")


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules(cache_dir=Settings().cache_home / "secret-rules"), base64=False)
