"""What is read from a model's loosely written reply, and what is kept out of its prompt."""

import base64
import json
import random
from contextlib import closing
from datetime import UTC, datetime
from urllib.parse import quote

import pytest

from graphmem import Chat, ExtractionRequest, ModelError
from graphmem.ingest.llm import LLMExtractor
from graphmem.ingest.llm.reply_json import Unfinished, Unusable, find_object
from graphmem.protocols import Turn
from tests.support.scripted_model import ScriptedModel, extraction, fact

TRICKY = ["Ana said \"}]}\" to {'facts': [] ...", "Ben's site is http://b.example \\ </think> “x"]
WHOLE = extraction(*(fact(text, ("a", "b", "c"), entities=["Ana"]) for text in TRICKY))
A, B = (json.dumps(extraction(fact(text))) for text in "ab")
FILE = random.Random(1).randbytes(30_000)


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server


def extract(model, *texts):
    at = datetime(2024, 6, 10, tzinfo=UTC)
    turns = [Turn(index=i, role="user", speaker="user", text=t, at=at) for i, t in enumerate(texts)]
    with closing(Chat("m", base_url=model.url)) as chat:
        return LLMExtractor(chat).extract(ExtractionRequest(turns=turns))


def texts(reply):
    return [found["text"] for found in find_object(reply)["facts"]]


@pytest.mark.parametrize(
    "reply",
    [
        '{"facts": [{"text": "a"}, {"text": "b",},], "entities": [],}',
        "{'facts': [{'text': 'a', 'triple': None}, {'text': 'b', 'quote': 'it's \"b'}]}",
        '{facts: [{text: "a"} {text: "b"}] // that\'s all ]\n}',
        "{“facts”: [{“text”: “a”}, {“text”: “b”}]}",
        '{"facts": [{"text": "a", "quote": "say "a" twice"}, {"text": "b", "quote": "b\nb"}]}',
        '{"facts": [{"text": "a"}}, {"text": "b"}]}',
        '{"why": "two", "facts": [{"text": "a"}, {"text": "b"}]}',
        '{"result": {"facts": [{"text": "a"}, {"text": "b"}]}}',
        f"{A}\n{B}",
        f"[{A}, {B}]",
        f"First:\n```json\n{A}\n```\nIt's [2] (second):\n```json\n{B}\n```",
        f'{A}{B}\nI kept to the {{"facts": [...]}} shape, not {{"facts": []}} :-{{)',
        f'Like {{"facts": [{{"text": "..."}}, ...]}}? {A} {B}',
        f'Given {{"turn": 0, "speaker": "user", "text": "hi"}}: {A} {B}',
    ],
)
def test_loose_json_is_read_whole(reply):
    assert texts(reply) == ["a", "b"]


@pytest.mark.parametrize("wrapping", ["%s", "```json\n%s\n```"])
def test_the_text_of_a_fact_is_never_taken_for_syntax(model, wrapping):
    model.script(wrapping % json.dumps(WHOLE, ensure_ascii=False))
    assert [found.text for found in extract(model, "Hi").facts] == TRICKY


@pytest.mark.parametrize("before", ["", "Here:\n```json\n", A + "\n"])
@pytest.mark.parametrize("whole", [json.dumps(WHOLE), json.dumps(WHOLE, indent=1), repr(WHOLE)])
def test_no_beginning_of_a_reply_is_taken_for_all_of_it(before, whole):
    assert texts(before + whole)[-2:] == TRICKY
    for length in range(1, len(whole)):
        with pytest.raises(Unfinished):
            find_object(before + whole[:length])


@pytest.mark.parametrize(
    "reply",
    [
        "There is nothing to extract.",
        '{"facts": [...]}',
        '{"facts": [{"text": "a"}, ...]}',
        '{"facts": "none"}',
        '{"summary": "No facts."}',
        '{"facts": [{"text": "a"}], "facts": [{"text": "b"}]}',
        '{"facts": [{"text": "a"}]}, {"text": "b"}]}',
        '{"facts": ' + "[" * 5000 + "]" * 5000 + "}",
    ],
    ids=lambda reply: reply[:50],
)
def test_a_reply_that_would_lose_a_fact_is_unusable(reply):
    with pytest.raises(Unusable):
        find_object(reply)


def test_each_of_two_objects_keeps_its_own_links(model):
    def pair(first, second, name):
        linked = fact(second, id="n2", change={"extends": "n1"})
        return json.dumps(extraction(fact(first, id="n1"), linked, entities=[name]))

    model.script(pair("a", "b", "Ana") + pair("c", "d", "Ben"))
    found = extract(model, "Hi")
    assert [fact.extends for fact in found.facts] == [None, "#0", None, "#2"]
    assert [entity.name for entity in found.entities] == ["Ana", "Ben"]


def test_a_cut_that_the_server_does_not_report_splits_the_turns(model):
    model.script(A[:-1], A, B)
    assert [fact.text for fact in extract(model, "One.", "Two.").facts] == ["a", "b"]
    assert "Two." not in model.prompts[1].partition("\nTURNS\n")[2].rpartition("TURNS")[2]
    model.default = A[:-1]
    with pytest.raises(ModelError, match="cut off"):
        extract(model, "One.")


@pytest.mark.parametrize(
    "encoded",
    [
        f"![plan](data:image/png;base64,{base64.b64encode(FILE).decode()})",
        f"data:image/svg+xml;charset=utf-8,{quote('<path d=(0.5,1)/>' * 2000)}",
        json.dumps({"image": base64.b64encode(FILE).decode()}).replace("/", "\\/"),
        json.dumps({"attachment": base64.encodebytes(FILE).decode()}),
        base64.encodebytes(FILE).decode(),
        base64.encodebytes(FILE).decode().replace("\n", "\r\n"),
        base64.urlsafe_b64encode(FILE).decode(),
        FILE.hex(),
    ],
    ids=lambda encoded: encoded[:20],
)
def test_an_encoded_file_is_not_sent(model, encoded):
    extract(model, f"My kitchen: {encoded}我住在罗马。")
    [request] = model.requests
    sent = request["messages"][-1]["content"]
    assert "My kitchen: " in sent
    assert "我住在罗马。" in sent
    assert len(sent) < 400


@pytest.mark.parametrize(
    "text",
    [
        "我住在罗马" * 400,
        "Deploy " + "0123abcd" * 8,
        "\n".join(f"src/{'very_long_folder/' * 4}file{n}.py" for n in range(20)),
    ],
    ids=["no spaces", "a hash", "paths"],
)
def test_text_that_only_looks_encoded_is_sent(model, text):
    extract(model, text)
    assert json.dumps(text, ensure_ascii=False) in model.prompts[0]
