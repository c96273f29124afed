"""`graphmem add --document`, and the files that it reads."""

import sys
from pathlib import Path

import pytest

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
    """Each page is a list of paragraphs. One in capitals is set in larger type."""
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        drawn = "".join(
            f"BT/F {18 if text.isupper() else 12} Tf 50 {700 - 60 * n} Td({text})Tj ET\n"
            for n, text in enumerate(page)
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
    Path("a.html").write_text(PAGE)
    assert '".[documents]"' in failure("add --document a.html")
