"""Results in a notebook."""

from xml.etree import ElementTree

from graphmem.display import Rows

MARKUP = '<script>alert("x")</script> & <img src=x>'


def parsed(value):
    return ElementTree.fromstring(value._repr_html_())


def cells(value):
    return [[cell.text or "" for cell in row] for row in parsed(value).iter("tr")]


def test_facts_are_a_table_without_empty_columns(memory):
    triple = {"subject": "Ana", "predicate": "residence"}
    old = memory.remember("In Oslo.", **triple, value="Oslo", valid_from="2024-01-10")
    new = memory.remember("In Rome.", **triple, value="Rome", valid_from="2024-03-01T09:30+01:00")
    moved = "2024-03-01 08:30:00"
    assert cells(memory.history("Ana")) == [
        ["text", "subject", "predicate", "value", "valid from", "valid to", "status", "id"],
        ["In Oslo.", "Ana", "residence", "Oslo", "2024-01-10", moved, "replaced", old.id],
        ["In Rome.", "Ana", "residence", "Rome", moved, "", "current", new.id],
    ]
    assert cells(memory.diff(memory.as_of("2024-02")))[1] == ["In Oslo.", "In Rome.", moved]


def test_every_result_shows_stored_text_as_text(memory):
    before = memory.as_of()
    receipt = memory.add(f"I live in Oslo. {MARKUP}", session_id=MARKUP)
    fact = memory.remember(MARKUP, metadata={MARKUP: MARKUP}, alternatives=[MARKUP])
    results = [fact, receipt, memory.facts(), memory.search("script"), memory.context("script")]
    results += [memory.why(receipt.added[0].id), memory.diff(before), Rows([{MARKUP: [MARKUP]}])]
    for result in results:
        page = parsed(result)
        assert not {"script", "img"} & {element.tag for element in page.iter()}
        assert MARKUP in "".join(page.itertext())


def test_cypher_rows_keep_their_columns_and_revisions_have_theirs(memory):
    memory.remember("A note.")
    assert cells(memory.cypher("RETURN 0 AS n, null AS gap")) == [["n", "gap"], ["0", ""]]
    assert cells(memory.log())[0] == ["number", "recorded at", "operation"]


def test_long_tables_and_cells_are_cut_and_say_so():
    rows = Rows([{"text": "x" * 1000}] * 1200)
    assert len(cells(rows)) == 51
    assert cells(rows)[1] == ["x" * 300 + "…"]
    assert "50 of 1,200 rows" in rows._repr_html_()
    assert "No rows" in Rows()._repr_html_()
