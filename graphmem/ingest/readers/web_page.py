"""A web page's content as Markdown."""

from bs4 import BeautifulSoup, Tag, UnicodeDammit
from markdownify import MarkdownConverter

from graphmem import limits
from graphmem.errors import InputError

_NOT_CONTENT = "head, title, script, style, noscript, template, svg, nav, [hidden]"
_WIDEST = 1000
"""The most columns that HTML lets a cell span."""


def to_markdown(data: bytes) -> str:
    # Left to guess, the library takes some UTF-8 for UTF-16, and Latin-1 has no "€".
    page = UnicodeDammit(data, is_html=True, user_encodings=["utf-8"], smart_quotes_to="xml")
    soup = BeautifulSoup(page.unicode_markup or "", "html.parser")
    for element in soup.select(_NOT_CONTENT):
        if not element.body:  # A head need not be closed.
            element.extract()
    for image in soup.select("img"):
        image.replace_with(str(image.get("alt") or ""))
    for low in soup.select("sub"):  # "CO2" is a word, but 101 in base 2 is not 1012.
        if str(low.find_previous(string=True))[-1:].isdigit():
            low.insert_before("_")
    for table in soup.select("table, thead, tbody, tfoot"):
        _repeat_tall_cells(soup, table)
    # Emphasis and escapes would come between the words that people search for.
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        strip=["b", "strong", "i", "em"],
        sup_symbol="^",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    try:
        return str(converter.convert_soup(soup))
    except RecursionError:
        raise InputError("the page's elements are nested too deeply") from None


def _repeat_tall_cells(soup: BeautifulSoup, table: Tag) -> None:
    """Markdown has no `rowspan`, so such a cell's text is put in each of its rows."""
    rows = table.find_all("tr", recursive=False)
    tall: dict[int, tuple[Tag, int]] = {}
    """By column: a cell, and the first row that it does not reach."""
    repeated = 0
    for number, row in enumerate(rows):
        tall = {column: pair for column, pair in tall.items() if number < pair[1]}
        cells = [cell.extract() for cell in row.find_all(["td", "th"], recursive=False)]
        column, last = 0, max(tall, default=-1)
        while cells or column <= last:
            if cells and column not in tall:
                cell = cells.pop(0)
                tall[column] = cell, number + (_span(cell, "rowspan") or len(rows))
            else:
                cell = soup.new_tag("td", string="")
                if column in tall:
                    above = tall[column][0]
                    cell.string, cell["colspan"] = above.get_text(" "), str(_span(above, "colspan"))
                repeated += len(cell.get_text()) + len(" | ")
                limits.check("a table's text", repeated, limits.SESSION_CHARS)
            row.append(cell)
            column += min(_span(cell, "colspan") or 1, _WIDEST)


def _span(cell: Tag, name: str) -> int:
    given = str(cell.get(name)).strip()[:9]
    return int(given) if given.isdecimal() else 1
