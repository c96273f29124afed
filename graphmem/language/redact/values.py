"""Where a value ends, and how a secret differs from a word, an id or a placeholder."""

import re
from typing import NamedTuple

from graphmem.model import Redacted

MARKER = "[REDACTED]"


class Secret(NamedTuple):
    start: int
    end: int
    kind: Redacted


_VALUE = re.compile(
    r"""(?:[brf]?(?P<quote>\\?["'`“„«「‘]|\*\*)(?![\s),+"'`]))?
    (?:(?(quote)|(?!))
        (?P<quoted>(?:[^"\n\\]|\\.){1,200}?)(?:(?P=quote)|[”“»」’])(?![A-Za-z\d])
    # Without quotes it ends at a space, at the next setting, or where Chinese or Japanese goes on.
    |(?P<bare>(?:(?![;&,][A-Za-z_ ]{2,30}=)[!#-&(-;=-\[\]-_a-~€\xa1-\u0e7f]
        |(?<=\w)(?:['<]|\\(?![nrtu]))(?=\w)){1,200}+))""",
    re.VERBOSE,
)
_REST = re.compile(r"""[^\s"'`<\\&]*""")
"""A value is judged by its first 200 characters."""
_MIXED = re.compile(r"(?=[A-Za-z]{0,30}\d{1,9}[A-Za-z]{1,30}\d|[a-f\d]{24})[A-Za-z\d]{16}")
_WORD = re.compile(r"(?=.*[aeiouy])(?!.*[^aeiouy]{5})(?:[A-Za-z][a-z]{2,})")
_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PLACEHOLDER = re.compile(
    r"""\$[{(]|\$[A-Za-z_]+$|\$[A-Z_\d]+$|%s$|%\(\w+\)s|%\w+%$     # a variable
    |[<{\[(][^!@\#^&*]*$                                         # a blank to fill in
    |[~.]{0,2}/[a-z]+/|[A-Z]:\\|\w+://|[\w.-]+@[\w-]+\.[a-z]{2,}$  # a path or an address
    |(?:(?=[^\W_]*[._])[\w.]++|[A-Za-z]{3,})[(\[][^!@\#^&]*$     # a call
    |[A-Za-z_]+(?:\??\.[A-Za-z_]+\d?)+(?:$|[(\[!?])              # an attribute
    |(?i:your[_\ -]|[\w-]*(?:xxxx|\.\.\.|…|\*\*\*))|[\W_]+$
    |(?i:[a-z_ -]*(?:passw|passphrase|secret|token|api.?key|placeholder|redacted)[a-z_ :-]*$)""",
    re.VERBOSE,
)
_DESCRIPTION = re.compile(
    r"""\d[\d,.]*(?:\+|%|-\d\d?|-?(?:[kmgt]?b|ms|s|m|km|h|x|st|nd|rd|th)|(?:-[a-z]+)+)$
    |\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{2,4}$|\d\d?:\d\d
    |(?:sha|md|aes|rsa|base|utf|argon|pbkdf|bcrypt|wpa|oauth|tls|v)-?[\d.]{1,4}(?:id|-[a-z\d-]+)?$
    |[$€£¥₹]\d[\d.,-]*(?:/\w+)?$
    |[12](?:fa|password)""",
    re.VERBOSE | re.IGNORECASE,
)


def value_at(text: str, at: int) -> tuple[int, str, bool]:
    """Where the value starts, the value, and whether it is in quotes."""
    match = _VALUE.match(text, at)
    if match is None:
        return at, "", False
    if match["quoted"]:
        return match.start("quoted"), match["quoted"], True
    return match.start("bare"), match["bare"].rstrip(".,;:?)]}"), False


def secret_at(text: str, start: int, value: str, kind: Redacted) -> Secret:
    rest = _REST.match(text, start + len(value)) if len(value) > 190 else None
    return Secret(start, rest.end() if rest else start + len(value), kind)


def is_placeholder(value: str) -> bool:
    """Whether it stands for a secret, as in code or a manual, and is not one."""
    return MARKER[:-1] in value or bool(_PLACEHOLDER.match(value))


def is_random(value: str) -> bool:
    """Whether it looks drawn by a machine: not words joined up, as a branch's name is."""
    if _MIXED.search(value):
        return True
    parts = [runs for part in re.split(r"[\W_]", value) if len(runs := _RUN.findall(part)) > 2]
    runs = [run for part in parts for run in part]
    if len(runs) < 4 or 2 * sum(map(len, runs)) < len(value):
        return False
    size, in_words = sum(map(len, runs)), sum(len(run) for run in runs if _WORD.fullmatch(run))
    return in_words < 0.6 * size or size < 3 * len(runs)


def is_key_like(value: str) -> bool:
    """Whether it could be a key, where a label or a prefix says that it is one."""
    unbroken = re.search(r"(?=[A-Za-z]{0,40}\d)[A-Za-z\d]{20}|[a-z]{24}|[A-Z]{24}", value)
    return bool(unbroken) or is_random(value)


def is_no_word(value: str) -> bool:
    """Whether it has what people put in a password and not in a word: a digit or a symbol."""
    if len(value) < 5 or _DESCRIPTION.match(value):
        return False
    return bool(re.search(r"\d|[!@#$%^&*+=~]\w", value)) or is_random(value)
