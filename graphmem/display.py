"""How results look in a notebook."""

from html import escape
from typing import TypeVar

T = TypeVar("T")


class Rows(list[T]):
    """A list that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return html(self)


def html(value: object) -> str:
    return f"<pre>{escape(repr(value))}</pre>"
