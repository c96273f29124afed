"""The made-up examples. Their secrets are drawn at run time, so no file holds one."""

import random
import re
import string
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_ALPHANUMERIC = string.ascii_letters + string.digits
_ALPHABETS = {
    "a": _ALPHANUMERIC,
    "b": _ALPHANUMERIC + "+/",
    "d": string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_letters,
    "U": string.ascii_uppercase + "234567",
}
_BLANK = re.compile(r"\{([abdhlU]\d+|pw|card|spaced|uuid|)\}")
_SECRET = re.compile("«(.*?)»", re.DOTALL)


class Example(NamedTuple):
    group: str
    template: str
    text: str
    secrets: list[str]
    wanted: str
    """The text with "[REDACTED]" for each secret."""


def examples(name: str, seed: int = 0) -> Iterator[Example]:
    draw, group = random.Random(seed), ""
    for line in Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines():
        if line.startswith("## "):
            group = line[3:]
        elif line and not line.startswith("# "):
            marked = filled(line, draw)
            text, wanted = _SECRET.sub(r"\1", marked), _SECRET.sub("[REDACTED]", marked)
            yield Example(group, line, text, _SECRET.findall(marked), wanted)


def filled(template: str, draw: random.Random) -> str:
    return _BLANK.sub(lambda blank: _drawn(blank[1], draw), template).replace("⏎", "\n")


def _drawn(what: str, draw: random.Random) -> str:
    match what:
        case "":
            return ""
        case "pw":
            forms = "{l5}{d1}{a6}", "Summer{d4}!", "{l3}{d2}%{l4}", "tiger{d3}"
            return filled(draw.choice(forms), draw)
        case "uuid":
            return filled("{h8}-{h4}-4{h3}-a{h3}-{h12}", draw)
        case "card":
            start = filled(draw.choice(["42{d13}", "53{d13}", "6011{d11}"]), draw)
            doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in start[::2])
            return start + str(-(doubled + sum(map(int, start[1::2]))) % 10)
        case "spaced":
            return " ".join(re.findall("....", _drawn("card", draw)))
    return "".join(draw.choices(_ALPHABETS[what[0]], k=int(what[1:])))
