"""How results look: what is from a shared space says so, and a notebook gets HTML tables.

A value gives its own columns, by `_repr_row_`. All stored text is escaped.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, time
from html import escape
from typing import Any, TypeVar

from pydantic import BaseModel

T = TypeVar("T")
Row = Mapping[str, object]

_MOST_ROWS = 50
_MOST_CHARS = 300
_CELL = ' style="text-align:left"'
# Jupyter and other front ends would otherwise typeset "$5 or $6" as mathematics.
_PLAIN = ' class="tex2jax_ignore mathjax_ignore"'


class Rows(list[T]):
    """A list that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return html(self)


class Tables(list[list[T]]):
    """A list of lists, which a notebook shows as a table each."""

    def _repr_html_(self) -> str:
        return "".join(map(html, self or [[]]))


def with_origin(text: str, space: str | None, own: str) -> str:
    return text if space in (None, own) else f"(from {space}) {text}"


def with_origins(result: Any, own: str) -> Any:
    """A result to be shown, with the space in the text of each fact and hit that is not `own`."""
    if isinstance(result, list):
        return [with_origins(item, own) for item in result]
    if not isinstance(result, BaseModel):
        return result
    fields = {name: with_origins(value, own) for name, value in result}
    if "text" in fields:
        fields["text"] = with_origin(fields["text"], fields.get("space"), own)
    return result.model_copy(update=fields)


def html(value: object) -> str:
    return f"<div{_PLAIN}>{_body(value)}</div>"


def preformatted(text: str, note: str) -> str:
    body = f'<pre style="white-space:pre-wrap">{escape(text)}</pre><small>{note}</small>'
    return f"<div{_PLAIN}>{body}</div>"


def _body(value: Any) -> str:
    if isinstance(value, list):
        return _table(value)
    # A value's plain fields make one table, and each list of values in it another.
    plain, sections = [], []
    for name, field in value:
        if _is_table(field):
            sections.append(_table(field if isinstance(field, list) else [field], _label(name)))
        elif field or field != type(value).model_fields[name].default:
            plain.append(f"<tr><th{_CELL}>{_label(name)}</th>{_cell(field, None)}</tr>")
    head = f"<table>{''.join(plain)}</table>" if plain else ""
    return "".join([head, *sections]) or f"<i>An empty {type(value).__name__}</i>"


def _is_table(field: Any) -> bool:
    first = field[0] if isinstance(field, list) and field else field
    return hasattr(first, "_repr_row_") and first._repr_row_() is not None


def _table(items: Sequence[object], title: str = "") -> str:
    if not items:
        return "<i>No rows</i>"
    rows = [_row(item) for item in items[:_MOST_ROWS]]
    names = list(dict.fromkeys(name for row in rows for name in row))
    if isinstance(items[0], BaseModel):
        names = [n for n in names if any(row.get(n) not in (None, [], {}) for row in rows)]
    head = "".join(f"<th{_CELL}>{escape(str(name))}</th>" for name in names)
    body = "".join(f"<tr>{''.join(_cell(row.get(n)) for n in names)}</tr>" for row in rows)
    more = f"<small>{len(rows)} of {len(items):,} rows</small>" if len(rows) < len(items) else ""
    caption = f"<b>{title}</b>" if title else ""
    return f"{caption}<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}"


def _row(item: Any) -> Row:
    row = item._repr_row_() if _is_table(item) else item
    return row if isinstance(row, Mapping) else {"value": item}


def _label(name: str) -> str:
    return name.replace("_", " ")


def _cell(value: object, most: int | None = _MOST_CHARS) -> str:
    text = _text(value)
    cut = text if most is None or len(text) <= most else f"{text[:most]}…"
    return f"<td{_CELL}>{escape(cut)}</td>"


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case datetime():
            moment = value.astimezone(UTC) if value.tzinfo else value
            clock = "" if moment.time() == time.min else f" {moment:%H:%M:%S}"
            return moment.date().isoformat() + clock
        case BaseModel() if _is_table(value):
            return _pairs(value)
        case Mapping():
            return _pairs(value.items())
        case list() | tuple():
            return ", ".join(map(_text, value))
    return str(value)


def _pairs(pairs: Iterable[tuple[object, object]]) -> str:
    return "; ".join(f"{name}: {_text(value)}" for name, value in pairs if value not in (None, []))
