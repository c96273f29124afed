"""Finds secrets in text, so that they are neither stored nor sent to a model.

A secret is known by its shape (`shapes.py`), by the label beside it (`labels.py`), by its place
(`commands.py`), or as a card or identity number (`numbers.py`). `fields.py` applies them all to
messages, facts and data. A rule looks only so far from where it starts, so time is linear.
"""

from collections.abc import Iterable

from graphmem.language.redact.values import MARKER, Secret

__all__ = ["MARKER", "Secret", "find", "in_order", "redact", "replaced"]


def redact(text: str) -> str:
    """The text with a marker in place of each secret."""
    return replaced(text, find(text))


def find(text: str) -> list[Secret]:
    # Compiling the rules takes a while, and many commands only read.
    from graphmem.language.redact import commands, labels, numbers, shapes

    lower = text.replace("İ", "i").lower()  # The one letter whose lower case is longer.
    named = [*labels.find(text, lower), *commands.find(text, lower)]
    return in_order([*numbers.find(text), *named, *shapes.find(text)])


def in_order(secrets: Iterable[Secret]) -> list[Secret]:
    """From left to right, with those that overlap made one."""
    joined: list[Secret] = []
    for secret in sorted(secrets, key=lambda secret: secret.start):
        if joined and secret.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(secret.end, joined[-1].end))
        else:
            joined.append(secret)
    return joined


def replaced(text: str, secrets: list[Secret]) -> str:
    starts = [0, *(secret.end for secret in secrets)]
    ends = [*(secret.start for secret in secrets), len(text)]
    return MARKER.join(text[start:end] for start, end in zip(starts, ends, strict=True))
