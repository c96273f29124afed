"""Memory never feeds on itself: a context that was pasted into a turn is not recalled again."""

from collections.abc import Sequence

OPEN, CLOSE = "<memory>", "</memory>"


def without_echoes(parts: Sequence[str]) -> list[str]:
    """The parts of one turn with its `<memory>` blocks cut out, even one that spans parts."""
    whole = "".join(parts)
    if CLOSE not in whole:
        return list(parts)
    kept = bytearray(b"\1") * len(whole)
    end = 0
    while (start := whole.find(OPEN, end)) >= 0 and (close := whole.find(CLOSE, start)) >= 0:
        end = close + len(CLOSE)
        kept[start:end] = bytes(end - start)
    flags = iter(kept)
    return ["".join(char for char in part if next(flags)) for part in parts]
