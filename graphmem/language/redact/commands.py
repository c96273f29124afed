"""Secrets that their place gives away: in a command such as `mysql -p…`, or in a header."""

import re
from collections.abc import Iterator

from graphmem.language.redact.values import Secret, is_no_word, is_placeholder, secret_at, value_at

_FLAG = r"(?:[^\n|;]|\\\n){0,300}?\s"
_OPENINGS = {
    "curl": rf"\bcurl\b{_FLAG}(?:-u ?|--(?:proxy-)?user[ =])[\"']?[^\s:\"']{{0,100}}:",
    "mysql": rf"\bmysql\w{{0,10}}\b{_FLAG}-p(?=\S)",
    "mariadb": rf"\bmariadb\b{_FLAG}-p(?=\S)",
    "sshpass": r"\bsshpass -p ?",
    " login ": rf"\b(?:docker|podman|helm registry|az|oc) login\b{_FLAG}-p ",
    "mongo": rf"(?<![\w-])mongo(?:sh|dump|restore|export|import)? (?=-){_FLAG}-p ",
    "redis-cli": rf"\bredis-cli\b{_FLAG}-a ",
    "sqlcmd": rf"\bsqlcmd\b{_FLAG}-p ?",
    "chpasswd": r"\becho [\"']?\w{1,40}:(?=[^\n|]{1,100}\| ?(?:sudo )?chpasswd)",
    "htpasswd": r"\bhtpasswd -\w{0,4}b\w{0,4} \S{1,200} \S{1,100} ",
    "cookie: ": r"\bcookie: [^\n]{0,300}?(?:sess|sid|auth)[\w.-]{0,20}=",
    "pass:": r"-pass(?:in|out)? pass:",
    "identified ": r"\bidentified (?:with \w{1,40} )?by (?=[\"'])",
    "auth": r"auth ?=? ?\([\"'][^\"'\n]{1,100}[\"'], ?(?=[\"'])",
}
"""What stands before a password in a command, by a word that the text must have."""
_LOGIN = re.compile(r"\b(?:login|credentials|creds)(?: is| are|:) [\w.@-]{1,60}(?: ?/ ?|:)")
_HEADER = re.compile(
    r"(?:bearer|authorization[\\\"']{0,2}: ?[\\\"']{0,2}(?:basic|token)) ([\w.~+/=-]{11,}[\w=+/])"
)


def find(text: str, lower: str) -> Iterator[Secret]:
    for word, opening in _OPENINGS.items():
        for match in re.finditer(opening, lower) if word in lower else ():
            start, value, _ = value_at(text, match.end())
            if value and not is_placeholder(value):
                yield secret_at(text, start, value, "password")
    for match in _LOGIN.finditer(lower) if "login" in lower or "cred" in lower else ():
        start, value, _ = value_at(text, match.end())
        if is_no_word(value) and not value.isdecimal() and not is_placeholder(value):
            yield secret_at(text, start, value, "password")
    for match in _HEADER.finditer(lower) if "bearer" in lower or "authoriz" in lower else ():
        value = text[match.start(1) : match.end(1)]
        if (is_no_word(value) or "=" in value) and not is_placeholder(value):
            yield Secret(*match.span(1), "key")
