"""The blocks of text and the tables of a PDF's page, in reading order."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from pdfminer.layout import (
    LAParams,
    LTChar,
    LTComponent,
    LTContainer,
    LTLayoutContainer,
    LTTextBox,
    LTTextLine,
)
from pdfminer.utils import get_bound
from pdfplumber.page import Page
from pdfplumber.utils.clustering import cluster_objects

_LEAST_ROWS, _SHORT_CELL = 3, 20
"""Without a grid, a table has so many rows, most with a cell as short: columns of prose do not."""
_BULLET = re.compile(r"\W|\(?\w{1,2}[.)]|\(cid:\d+\)")
_SAME_LINE = 2
"""In points."""


class Table(LTComponent):
    def __init__(self, rows: list[list[str]], letters: list[LTChar]) -> None:
        super().__init__(get_bound(p for c in letters for p in ((c.x0, c.y0), (c.x1, c.y1))))
        self.rows, self.letters = rows, letters


class _Row(NamedTuple):
    line: list[LTTextLine]
    pieces: list[LTTextLine]
    """Those of the line, and of its cells' other lines."""


def in_reading_order(page: Page) -> list[LTTextBox | Table]:
    """The tables are taken out, the rest is laid out, and each goes back below what it follows."""
    tables: list[Table] = []
    letters = list(_letters(page.layout))
    for find in _with_a_grid, _without_a_grid:
        tables += find(page, letters)
        taken = {letter for table in tables for letter in table.letters}
        letters = [letter for letter in letters if letter not in taken]
    rest = LTLayoutContainer(page.layout.bbox)
    rest.extend(letters)
    rest.analyze(LAParams())
    blocks: list[LTTextBox | Table] = [box for box in rest if isinstance(box, LTTextBox)]
    for table in sorted(tables, key=lambda table: -table.y1):
        above = [block for block in blocks if block.y1 > table.y1]
        over = [block for block in above if block.is_hoverlap(table)] or above
        # A short heading may be to the left of a narrow table.
        over += [b for b in above if b.x1 < table.x0 and b.y0 > table.y1 and _is_one_line(b)]
        nearest = min(over, key=lambda block: block.y0, default=None)
        blocks.insert(0 if nearest is None else blocks.index(nearest) + 1, table)
    return blocks


def _is_one_line(block: LTTextBox | Table) -> bool:
    return isinstance(block, LTTextBox) and len(block) == 1


def _letters(items: Iterable[object]) -> Iterator[LTChar]:
    for item in items:
        if isinstance(item, LTChar):
            yield item
        elif isinstance(item, LTContainer):
            yield from _letters(item)


def _with_a_grid(page: Page, letters: list[LTChar]) -> Iterator[Table]:
    """A frame around some text is no table."""
    left, top = page.mediabox[0], page.mediabox[1] + page.height
    for table in page.find_tables():
        cells = [(x0 - left, top - y1, x1 - left, top - y0) for x0, y0, x1, y1 in table.cells]
        rows = [[cell or "" for cell in row] for row in table.extract(x_tolerance_ratio=0.15)]
        if sum(sum(map(bool, row)) > 1 for row in rows) > 1:
            inside = [
                c
                for c in letters
                for x, y in [((c.x0 + c.x1) / 2, (c.y0 + c.y1) / 2)]
                if any(x0 <= x < x1 and y0 < y <= y1 for x0, y0, x1, y1 in cells)
            ]
            yield Table(list(filter(any, rows)), inside)


def _without_a_grid(page: Page, letters: list[LTChar]) -> Iterator[Table]:
    """Runs of lines that have gaps in them. The fullest gives the columns."""
    pieces = page.layout.group_objects(LAParams(), letters) if letters else ()
    words = [piece for piece in pieces if piece.get_text().strip()]
    level = cluster_objects([{"y": -piece.y0, "piece": piece} for piece in words], "y", _SAME_LINE)
    lines = [sorted((each["piece"] for each in line), key=lambda p: p.x0) for line in level]
    for has_gaps, run in groupby(_with_wrapped_cells(lines), lambda row: len(row.line) > 1):
        rows = list(run)
        texts = [[piece.get_text().strip() for piece in row.line] for row in rows]
        is_a_list = all(len(row) == 2 and _BULLET.fullmatch(row[0]) for row in texts)
        is_prose = median(min(map(len, row)) for row in texts) > _SHORT_CELL
        if has_gaps and len(rows) >= _LEAST_ROWS and not (is_a_list or is_prose):
            columns = max((row.line for row in rows), key=len)
            inside = [letter for row in rows for letter in _letters(row.pieces)]
            yield Table([_cells(row.pieces, columns) for row in rows], inside)


def _with_wrapped_cells(lines: list[list[LTTextLine]]) -> list[_Row]:
    """A line with no gap may be more of a cell in the nearer of the rows around it."""
    rows: list[_Row] = []
    waiting: list[LTTextLine] = []
    for line, following in pairwise([*lines, []]):
        piece = line[0]
        above = _distance(piece, rows[-1].line, rows[-1].pieces[-1]) if rows else math.inf
        below = _distance(piece, following, following[0]) if following else math.inf
        if len(line) > 1 or min(above, below) == math.inf:
            rows.append(_Row(line, waiting + line))
            waiting = []
        elif below + _SAME_LINE < above:
            waiting.append(piece)
        else:
            rows[-1].pieces.append(piece)
    return rows


def _distance(piece: LTTextLine, line: list[LTTextLine], last: LTTextLine) -> float:
    """How far a piece is from the `last` of a row, if it could be part of one cell in its line."""
    distance = abs(piece.y0 - last.y0)
    # In the first column it could as well be a short paragraph.
    reach = piece.height * (1.4 if piece.is_hoverlap(line[0]) else 2.1)
    in_one_cell = len(line) > 1 and sum(map(piece.is_hoverlap, line)) <= 1
    fits = in_one_cell and abs(piece.height - last.height) < 1 and distance <= reach
    return distance if fits else math.inf


def _cells(row: list[LTTextLine], columns: list[LTTextLine]) -> list[str]:
    cells = [""] * len(columns)
    for piece in row:
        cells[columns.index(min(columns, key=piece.hdistance))] += f" {piece.get_text()}"
    return cells
