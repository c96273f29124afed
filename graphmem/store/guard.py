"""Refuses Cypher that does more than read the graph.

Both engines refuse writes in read mode, but still let a query read files, list settings and call
administrative procedures. The guard is the same for both, so they refuse in the same words.
"""

import re

from graphmem import limits
from graphmem.errors import InputError

_TOKEN = re.compile(
    r"""//[^\r\n]*|/\*.*?(?:\*/|\Z)
    |(?P<token>'(?:\\.|[^'\\])*+'?|"(?:\\.|[^"\\])*+"?|`[^`]*`?|\$?\w+|\S)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\u+([0-9a-fA-F]{4})")
_WRITES = {"CREATE", "INSERT", "MERGE", "SET", "REMOVE", "DELETE", "DETACH", "FOREACH", "DROP"}
_ADMINISTRATION = {"SHOW", "TERMINATE", "ALTER", "GRANT", "DENY", "REVOKE", "USE"}
_OPENERS = {
    *("MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CALL", "EXPLAIN", "PROFILE", "CYPHER"),
    *("LET", "FILTER", "FOR", "WHEN", "{"),  # Cypher 25
}
_PROCEDURES = {"db.labels", "db.relationshiptypes", "db.propertykeys", "db.schema.visualization"}
_FUNCTIONS = {
    *("date", "datetime", "duration", "localdatetime", "localtime", "time", "point", "vector"),
    *("coll", "string", "uuid"),  # Cypher 25
}
_CLOSERS = {":", ",", ")", ".", "]", "}", "=", ""}


def check_read_only(query: str) -> None:
    limits.check("the query", len(query), limits.QUERY_CHARS)
    # Neo4j expands \uXXXX before it parses, even outside strings.
    for spelling in {query, _ESCAPE.sub(lambda match: chr(int(match[1], 16)), query)}:
        _check([match["token"] for match in _TOKEN.finditer(spelling) if match["token"]])


def _check(tokens: list[str]) -> None:
    if not tokens:
        raise InputError("the query is empty")
    words = ["", *(token.upper() for token in tokens), ""]
    depth = 0
    for i, word in enumerate(words[1:-1], 1):
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
        limits.check("the query", depth, limits.NESTING, "levels of nesting")
        before, after = words[i - 1], words[i + 1]
        if before == ".":
            continue
        is_name = before in (":", "AS") or after in _CLOSERS
        if word in _WRITES and not is_name:
            _refuse(f"{word} writes to the graph")
        if word in _ADMINISTRATION and not is_name:
            _refuse(f"{word} is an administrative command")
        if (word, after) == ("LOAD", "CSV"):
            _refuse("LOAD CSV reads files and URLs")
        if word == ";" and after:
            raise InputError("give one statement at a time")
        name, following = _dotted(words, i + (word == "CALL"))
        if word == "CALL" and not is_name and after not in ("{", "("):
            if name not in _PROCEDURES:
                _refuse(f"the procedure {name} is not a plain read")
        elif before != "CALL" and following == "(" and "." in name:
            library = name.partition(".")[0]
            if library not in _FUNCTIONS:
                _refuse(f"the function {name} is not built into Cypher")
    if words[1] not in _OPENERS:
        _refuse(f"a query starts with MATCH, WITH, UNWIND, LET or RETURN, not {tokens[0][:40]}")


def _dotted(words: list[str], start: int) -> tuple[str, str]:
    """The dotted name that begins at `start`, and the token after it."""
    end = start + 1
    while end + 2 < len(words) and words[end] == ".":
        end += 2
    name = "".join(words[start:end]).replace("`", "").lower()
    return name, words[min(end, len(words) - 1)]


def _refuse(cause: str) -> None:
    raise InputError(f"refused, since Cypher here is read-only: {cause}")
