"""How results look in a notebook: compact HTML tables, with all stored text escaped."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, time, timedelta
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


def html(value: object) -> str:
    return f"<div{_PLAIN}>{_body(value)}</div>"


def _body(value: Any) -> str:
    from graphmem.model import Context

    if isinstance(value, Context):
        size = f"{value.tokens:,} tokens, {len(value.hits)} hits"
        return f'<pre style="white-space:pre-wrap">{escape(value.text)}</pre><small>{size}</small>'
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


def _is_table(field: object) -> bool:
    from graphmem.model import Period

    first = field[0] if isinstance(field, list) and field else field
    return isinstance(first, BaseModel) and not isinstance(first, Period)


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


def _row(item: object) -> Row:
    from graphmem.model import Fact, Hit, Replacement

    match item:
        case Fact():
            return {
                "text": item.text,
                "kind": None if item.kind == "state" else item.kind,
                "subject": item.subject,
                "predicate": item.predicate,
                "value": item.value,
                "when": item.event_dates,
                "valid from": item.valid_from,
                "valid to": item.valid_to,
                "status": item.status,
                "id": item.id,
            }
        case Hit():
            return {
                "score": round(item.score, 3),
                "text": item.text,
                "status": item.fact.status if item.fact else "passage",
                "valid from": item.fact and item.fact.valid_from,
                "valid to": item.fact and item.fact.valid_to,
                "said": item.document_date,
                "session": item.session_id,
            }
        case Replacement():
            return {"old": item.old.text, "new": item.new.text, "from": item.new.valid_from}
        case BaseModel():
            return {_label(name): field for name, field in item}
        case Mapping():
            return item
    return {"value": item}


def _label(name: str) -> str:
    return name.replace("_", " ")


def _cell(value: object, most: int | None = _MOST_CHARS) -> str:
    text = _text(value)
    cut = text if most is None or len(text) <= most else f"{text[:most]}…"
    return f"<td{_CELL}>{escape(cut)}</td>"


def _text(value: object) -> str:
    from graphmem.model import Period

    match value:
        case None:
            return ""
        case datetime():
            moment = value.astimezone(UTC) if value.tzinfo else value
            clock = "" if moment.time() == time.min else f" {moment:%H:%M:%S}"
            return moment.date().isoformat() + clock
        case Period():
            width = {"year": 4, "month": 7}.get(value.precision, 10)
            ends = (value.start, value.end - timedelta(microseconds=1))
            return " to ".join(dict.fromkeys(end.isoformat()[:width] for end in ends))
        case BaseModel():
            return _pairs(value)
        case Mapping():
            return _pairs(value.items())
        case list() | tuple():
            return ", ".join(map(_text, value))
    return str(value)


def _pairs(pairs: Iterable[tuple[object, object]]) -> str:
    return "; ".join(f"{name}: {_text(value)}" for name, value in pairs if value not in (None, []))
