"""A PDF's text as Markdown: its paragraphs and tables, with those in larger type as headings."""

import io
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from statistics import median
from typing import NamedTuple

import pdfplumber
from pdfminer.layout import LTChar
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.pdfpage import PDFPage
from pdfminer.pdftypes import stream_value
from pdfplumber.page import Page

from graphmem.errors import InputError
from graphmem.ingest.readers.pdf_layout import Table, in_reading_order

_UNKNOWN_GLYPH = re.compile(r"\(cid:\d+\)")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_MID_SENTENCE = re.compile(r"(?m)^((?!#).{40,}[\w,])\n\n(?=[a-z])")
"""Where a page or a column ends inside a paragraph."""
_HEADING_CHARS, _HEADING_SCALE = 120, 1.15
_EMPTY_STREAM_BYTES = 64
"""The most that nothing takes, once it is compressed and encrypted."""

_log = logging.getLogger("graphmem")


class _Paragraph(NamedTuple):
    text: str
    size: int


def to_markdown(data: bytes, name: str) -> str:
    try:
        is_whole = _is_whole(data)
        with pdfplumber.open(io.BytesIO(data)) as file:
            pages = [list(_paragraphs(page)) for page in file.pages] if is_whole else []
    except PDFEncryptionError:
        raise InputError("the PDF is encrypted; save a copy that needs no password") from None
    except Exception:  # A damaged file fails in any way.
        pages = []
    if not pages:
        raise InputError("the PDF is damaged or cut short")
    paragraphs = [paragraph for page in pages for paragraph in page]
    letters = "".join(word for text, _ in paragraphs for word in text.split())
    if 2 * letters.count("\ufffd") >= len(letters):
        raise InputError("the PDF has no text that can be read; if it is a scan, run OCR on it")
    if blank := [str(number) for number, page in enumerate(pages, 1) if not page]:
        _log.warning("%s: no text on page %s; a scan needs OCR", name, ", ".join(blank))
    return _MID_SENTENCE.sub(r"\1\n", "\n\n".join(_with_headings(paragraphs)))


def _is_whole(data: bytes) -> bool:
    """Of a file that is cut short, or a page that will not unpack, the library reads the rest."""
    pages = PDFPage.get_pages(io.BytesIO(data))
    streams = (stream_value(part) for page in pages for part in page.contents)
    return b"%%EOF" in data[-4096:] and all(
        len(stream.rawdata or b"") <= _EMPTY_STREAM_BYTES or stream.get_data() for stream in streams
    )


def _paragraphs(page: Page) -> Iterator[_Paragraph]:
    for block in in_reading_order(page):
        if isinstance(block, Table):
            yield _Paragraph(_readable(_markdown(block.rows)), _size(block.letters))
            continue
        for size, lines in groupby(block, _size):
            if text := _readable("".join(line.get_text() for line in lines)):
                yield _Paragraph(text, size)
    page.close()


def _readable(text: str) -> str:
    text = _UNKNOWN_GLYPH.sub("\ufffd", text).strip()
    return _LIGATURE.sub(lambda joined: unicodedata.normalize("NFKC", joined[0]), text)


def _markdown(rows: list[list[str]]) -> str:
    rows = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    cells = ([" ".join(cell.replace("|", r"\|").split()) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _size(letters: Iterable[object]) -> int:
    return round(median(letter.size for letter in letters if isinstance(letter, LTChar)))


def _with_headings(paragraphs: list[_Paragraph]) -> Iterator[str]:
    amounts = Counter[int]()
    for text, size in paragraphs:
        amounts[size] += len(text)
    ((usual, _),) = amounts.most_common(1)
    larger = sorted((size for size in amounts if size > _HEADING_SCALE * usual), reverse=True)
    for text, size in paragraphs:
        if size in larger and len(text) <= _HEADING_CHARS and not text.startswith("|"):
            yield f"{'#' * min(larger.index(size) + 1, 6)} {' '.join(text.split())}"
        else:
            yield text
