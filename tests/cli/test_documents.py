"""`graphmem add --document`, and the files that it reads."""

import io
import sys
from itertools import count
from pathlib import Path

import pytest

from graphmem.ingest.readers.documents import read_text
from tests.support.command import (  # noqa: F401
    data,
    embedded,
    embedded_held_open,
    failure,
    in_empty_folder,
    ok,
)

pytestmark = pytest.mark.usefixtures("embedded")

PAGE = """<!DOCTYPE html><html><head><title>Tab</title><style>p { color: red }</style>
<body><nav><a href="/">Home</a></nav><script>track()</script>
<h2>Caf&eacute;</h2><p><b>Ana</b> lives in Porto. <img src="data:image/png;base64,AAAA"></p>
<ul><li>snack_bar</li></ul><table><tr><td>Day<td>Hours</tr></table></body></html>"""
LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>/ID[<00><00>]"


def pdf(*pages, trailer=""):
    """Each page is a list of paragraphs. One in capitals is set in larger type.

    A `|` starts a new column, and a paragraph that opens with one has a grid around its cells.
    """
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        drawn = "".join(
            f"BT/F {18 if text.isupper() else 12} Tf {x} {y - down} Td({text})Tj ET\n"
            + f"{x - 5} {y - 20} 180 60 re S\n" * line.startswith("|")
            for y, line in zip(count(700, -60), page)
            for x, cell in zip(count(50, 180), line.removeprefix("|").split("|"))
            for down, text in zip(count(0, 14), cell.split("\n"))
        )
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {len(objects) + 2} 0 R"
            "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
            f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream",
        ]
    text, places = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, 1):
        places += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    text += (
        f"xref\n0 {size}\n0000000000 65535 f \n{places}"
        f"trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{len(text)}\n%%EOF\n"
    )
    return text.encode()


def passages(name):
    return [message["content"] for message in data("session", name)["messages"]]


def test_a_file_is_named_by_its_path_so_that_its_next_edition_replaces_it():
    Path("docs/hr").mkdir(parents=True)
    for name in "docs/a.md", "docs/hr/a.md", "docs/.draft.md", "docs/logo.png":
        Path(name).write_text("Ana lives in Porto.")
    Path("docs/empty.md").touch()
    ok("add --document docs --at 2024-01")
    assert [session["id"] for session in data("sessions")] == ["docs/a.md", "docs/hr/a.md"]
    Path("docs/a.md").write_text("# Café\r\n\r\nBo works at Birch.\r\n", "utf-16", newline="")
    ok("add --document", Path("docs/hr/../a.md").absolute())
    assert passages("docs/a.md") == ["# Café", "Bo works at Birch."]
    assert "2 sessions already stored" in ok("add --document docs")


def test_html_and_pdf(caplog):
    Path("a.html").write_text(PAGE)
    Path("b.pdf").write_bytes(pdf(["Bo works at Birch.", "Of\\256ces open at nine."], [], ["END"]))
    ok("add --document a.html b.pdf")
    assert passages("a.html")[:3] == ["## Café", "Ana lives in Porto.", "- snack_bar"]
    assert "Day" in passages("a.html")[3] and "Hours" in passages("a.html")[3]
    assert passages("b.pdf") == ["Bo works at Birch.", "Offices open at nine.", "# END"]
    assert "b.pdf: no text on page 2" in caplog.text
    assert sorted(fact["value"] for fact in data("facts")) == ["Birch", "Porto"]


@pytest.mark.parametrize("grid", ["|", ""])
def test_a_pdfs_table_comes_out_as_rows_under_its_heading(grid):
    rows = [grid + row for row in ("Country|Lunch|Dinner", "Germany||28", "France|11|35")]
    file = pdf(["MEALS", *rows, "FLIGHTS", "Economy only."])
    assert read_text(io.BytesIO(file), "a.pdf") == (
        "# MEALS\n\n| Country | Lunch | Dinner |\n| --- | --- | --- |\n| Germany |  | 28 |\n"
        "| France | 11 | 35 |\n\n# FLIGHTS\n\nEconomy only."
    )


def test_a_cell_of_two_lines_stays_in_its_row():
    file = pdf(["Country|Dinner", "Germany|28 unless\nthe client pays", "France|35"])
    assert "| Germany | 28 unless the client pays |\n| France" in read_text(io.BytesIO(file), "a")


@pytest.mark.parametrize(
    "page",
    [["The left column has prose||and so has the right one"] * 4, ["1.|Unplug"] * 3, ["|Note"] * 2],
)
def test_columns_lists_and_frames_are_not_tables(page):
    assert "|" not in read_text(io.BytesIO(pdf(page)), "a.pdf")


@pytest.mark.parametrize(
    ("page", "encoding", "text"),
    [
        ('<meta charset="shift_jis"><p>返品は30日以内です。', "shift_jis", "返品は30日以内です。"),
        ('<meta charset="koi8-r"><p>Возврат', "koi8-r", "Возврат"),
        ('<meta charset="iso-8859-1"><p>für 5 €', "cp1252", "für 5 €"),
        ("<p>£5", "utf-8", "£5"),
        ("<p>£5", "utf-16", "£5"),
        ("10<sup>2</sup> CO<sub>2</sub> 101<sub>2</sub>", "ascii", "10^2^ CO2 101_2"),
        (
            "<table><tr><th>Plan</th><th>Term</th><th>Price</th><th>Tax</th></tr>"
            "<tr><td rowspan=2>Pro</td><td>Month</td><td>10</td><td rowspan=0>No</td></tr>"
            "<tr><td>Year</td></tr><tr><td colspan=2 rowspan=2>Free</td><td>0</td></tr>"
            "<tr><td rowspan=x>1</td></tr></table>",
            "ascii",
            "| Plan | Term | Price | Tax |\n| --- | --- | --- | --- |\n| Pro | Month | 10 | No |\n"
            "| Pro | Year |  | No |\n| Free | | 0 | No |\n| Free | | 1 | No |",
        ),
    ],
)
def test_a_page_is_read_as_it_is_shown(page, encoding, text):
    assert read_text(io.BytesIO(page.encode(encoding)), "a.html") == text


def test_withdrawing():
    ok("add --document --id hb", stdin='<html><a href="/p/1">Omar Diaz</a> lives in Madrid.')
    assert "1 fact ended" in ok("withdraw-document hb")
    assert data("facts") == []


def test_text_and_standard_input_need_an_id():
    assert "needs an --id" in failure("add --document --text Hello.", code=2)
    ok("add --document --id hb", stdin=PAGE)
    assert passages("hb")[0] == "## Café"
    ok("add --document --id hb --text Hello.")
    assert passages("hb") == ["Hello."]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.pdf", pdf([]), "if it is a scan, run OCR"),
        ("locked.pdf", pdf(["Hello."], trailer=LOCK), "is encrypted"),
        ("half.pdf", pdf(["Hello."], ["Bye."])[:-300], "damaged or cut short"),
        ("noise.pdf", b"%PDF-1.4\n1 0 obj\n<<\n%%EOF", "is damaged"),
        (
            "page.pdf",
            pdf(["Hello."], ["Bye."] * 9).replace(b"Length 2", b"Filter/Fl/Length 2"),
            "is damaged",
        ),
        ("app.html", b"<html><script>draw()</script></html>", "it has no text"),
        ("a.docx", b"PK\x03\x04", "an Office document"),
        ("a.txt", bytes(range(32)) * 9, "binary data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_file_that_cannot_be_read_stops_them_all(name, content, cause):
    Path("good.md").write_text("Hello.")
    Path(name).write_bytes(content)
    message = " ".join(failure("add --document good.md", name).split())
    assert name in message and cause in message
    assert data("sessions") == []


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "markdownify", None)
    monkeypatch.delitem(sys.modules, "graphmem.ingest.readers.web_page", raising=False)
    monkeypatch.delattr("graphmem.ingest.readers.web_page", raising=False)
    Path("a.html").write_text(PAGE)
    assert '".[documents]"' in failure("add --document a.html")
