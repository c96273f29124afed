"""Cuts a long turn into passages that join to give it back."""

PASSAGE_CHARS = 4000
_BREAKS = ("\n\n", "\n", ". ", "? ", "! ", "。", " ")


def split(text: str) -> list[str]:
    """Each cut is at the strongest break in the second half of a passage."""
    passages, start = [], 0
    while len(text) - start > PASSAGE_CHARS:
        window = start + PASSAGE_CHARS // 2, start + PASSAGE_CHARS
        found = (at + len(mark) for mark in _BREAKS if (at := text.rfind(mark, *window)) >= 0)
        end = next(found, window[1])
        passages.append(text[start:end])
        start = end
    return [*passages, text[start:]]
